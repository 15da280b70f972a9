import type { OtelConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { otlpProtocols, protocolRule } from "../../shared/state/config-otel.js";
import { otlpVariable, turnsTracesOff } from "../../shared/traces/otel-variables.js";
import { malformedHeaderVariables } from "./headers.js";

export interface TraceSettings {
  /** The whole address to post to. */
  url: string;
  protocol: string;
  captureContent: boolean;
  headersFile?: string;
  /** The exporter's variables that are malformed, or may be meant for another collector than that of config.toml. */
  ignoredVariables: string[];
}

/** A shell's variables may be meant for another program, so those that cannot be used do not stop the service. */
export type Tracing =
  { is: "off" } | { is: "unusable"; error: string } | { is: "on"; settings: TraceSettings };

export function tracingOf(config: OtelConfig | undefined, env: Record<string, string | undefined>): Tracing {
  const endpoint = otlpVariable(env, "ENDPOINT");
  const isWhole = endpoint?.name.includes("_TRACES_");
  const variableUrl = endpoint && (isWhole ? endpoint.value : tracesUrl(endpoint.value));
  const url = config?.endpoint ? tracesUrl(config.endpoint) : variableUrl;
  if (url === undefined || (!config?.endpoint && turnsTracesOff(env))) return { is: "off" };
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    return { is: "unusable", error: `${endpoint?.name} must be an http or https address` };

  const malformed = malformedHeaderVariables(env);
  if (malformed.length > 0 && !config?.endpoint)
    return { is: "unusable", error: `${malformed[0]} must be of the form name=value,name=value` };

  const namesAnother = variableUrl !== undefined && URL.parse(variableUrl)?.origin !== new URL(url).origin;
  // Headers that come with no address may be for anything, such as a collector of metrics.
  const isIgnored = (name: string): boolean =>
    namesAnother || malformed.includes(name) || (variableUrl === undefined && name.endsWith("_HEADERS"));
  const ignoredVariables = Object.keys(env).filter(
    (name) => name.startsWith("OTEL_EXPORTER_OTLP_") && isIgnored(name),
  );
  const asked = namesAnother ? undefined : otlpVariable(env, "PROTOCOL");
  const usable = otlpProtocols.find((name) => name === asked?.value);
  // What config.toml has turned on, a stray variable does not turn off.
  if (asked && !usable && !config?.endpoint && !config?.protocol)
    return { is: "unusable", error: `${asked.name} ${protocolRule}` };

  const protocol = config?.protocol || usable || "http/protobuf";
  const captureContent = config?.captureContent ?? false;
  const headersFile = config?.headersFile || undefined;
  return { is: "on", settings: { url, protocol, captureContent, headersFile, ignoredVariables } };
}

function tracesUrl(base: string): string {
  return base.replace(/\/*(\?.*|#.*|$)/, "/v1/traces$1");
}

/** A variable's address may have a password or a token in it. */
export function shownUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}
