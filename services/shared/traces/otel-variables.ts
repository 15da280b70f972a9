import { resolve } from "node:path";

type Variables = Record<string, string | undefined>;

const exportNames =
  /^OTEL_(EXPORTER_OTLP_(?!METRICS_|LOGS_)\w+|SDK_DISABLED|TRACES_EXPORTER|SERVICE_NAME|RESOURCE_ATTRIBUTES)$/;

/**
 * What a service that is started on demand needs of its caller's variables to export traces. The headers among them
 * are secrets, so no host, agent or hook gets any. A file's path is made absolute, as the service works in `/`.
 */
export function otelVariables(env: Variables): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (!value || !exportNames.test(name)) continue;
    kept[name] = /_(CERTIFICATE|CLIENT_KEY)$/.test(name) ? resolve(value) : value;
  }
  return kept;
}

/** One of the exporter's settings. The variable for traces wins over the general one, and an empty one is unset. */
export function otlpVariable(env: Variables, setting: string): { name: string; value: string } | undefined {
  const names = [`OTEL_EXPORTER_OTLP_TRACES_${setting}`, `OTEL_EXPORTER_OTLP_${setting}`];
  return names.map((name) => ({ name, value: env[name]?.trim() ?? "" })).find(({ value }) => value !== "");
}

/** Whether the variables say that no traces are to go out by OTLP. */
export function turnsTracesOff(env: Variables): boolean {
  if (env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return true;
  const exporters = env.OTEL_TRACES_EXPORTER?.trim().toLowerCase() || "otlp";
  return !exporters.split(/\s*,\s*/).includes("otlp");
}
