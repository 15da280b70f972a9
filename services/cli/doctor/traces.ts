import type { GetStatusResponse, TraceStatus } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { otlpVariable, turnsTracesOff } from "../../shared/traces/otel-variables.js";
import { counted } from "../render/words.js";
import { type Finding, ok, problem, warning } from "./finding.js";

export function traceFinding({ url, error, lagEvents, stalled, rejectedSpans }: TraceStatus): Finding {
  if (error !== undefined)
    return warning("traces", `not exported: ${error}; change that, and run: jaah service restart`);
  const lag = `${counted(lagEvents, "event")} behind ${url}`;
  const [first] = stalled;
  if (first) {
    const stalls = `${counted(stalled.length, "session")} stalled (${first.sessionId}: ${first.error})`;
    return problem("traces", `${stalls}, ${lag}; check that collector, and [otel] or the OTEL_ variables`);
  }
  if (rejectedSpans > 0n)
    return warning("traces", `${url} has dropped ${counted(rejectedSpans, "span")}; jaahd.log says why`);
  return ok("traces", lag);
}

/** A service has the variables of whoever started it, which may not be this caller's. */
export function traceVariableFindings(
  env: Record<string, string | undefined>,
  status: GetStatusResponse | undefined,
): Finding[] {
  const endpoint = otlpVariable(env, "ENDPOINT");
  if (status === undefined || status.traces || endpoint === undefined || turnsTracesOff(env)) return [];
  const advice = status.onDemand ? "run: jaah service restart" : "set [otel] endpoint in its config.toml";
  return [warning("traces", `${endpoint.name} is set here, but the service exports no traces; ${advice}`)];
}
