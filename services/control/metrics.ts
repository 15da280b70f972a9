import { createServer, type Server } from "node:http";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { CauseSchema, OutcomeSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { GetStatusResponse } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Clock } from "../shared/base/clock.js";
import { enumName } from "../shared/base/plain/enums.js";
import type { Accounts } from "./accounts/accounts.js";
import type { CallRecord } from "./rpc/edge.js";
import { usualEndings } from "./session/outcome.js";
import type { Ending } from "./session/state.js";
import type { Sessions } from "./store/sessions.js";
import { countUsage } from "./usage-metrics.js";

export interface MetricsOptions {
  sessions: Sessions;
  accounts: Accounts;
  clock: Clock;
  status(): GetStatusResponse;
  streams(): number;
}

/** Prometheus's view of the service. No label holds a session's id or anyone's text. */
export function createMetrics(options: MetricsOptions): {
  server: Server;
  onCall(call: CallRecord): void;
} {
  const { sessions } = options;
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  countUsage(sessions, registry);

  for (const [name, help, read] of gaugesOf(options)) {
    const gauge: Gauge = new Gauge({ name, help, registers, collect: () => gauge.set(read() ?? 0) });
  }

  const events = new Counter({
    name: "jaah_events_stored_total",
    help: "Events synced to a log.",
    registers,
  });
  const ends = new Counter({
    name: "jaah_attempts_ended_total",
    help: "Attempts that have ended.",
    labelNames: ["outcome", "cause"],
    registers,
  });
  const labelsOf = ({ outcome, cause }: Pick<Ending, "cause" | "outcome">): Record<string, string> => ({
    outcome: enumName(OutcomeSchema, outcome) ?? "",
    cause: enumName(CauseSchema, cause) ?? "",
  });
  // Prometheus sees no increase in a series that begins at 1.
  for (const ending of usualEndings()) ends.inc(labelsOf(ending), 0);
  sessions.onStored((stored) => {
    events.inc(stored.length);
    const data = stored.at(-1)?.data;
    if (data?.case === "sessionEnd") ends.inc(labelsOf(data.value));
  });

  const calls = new Histogram({
    name: "jaah_call_seconds",
    help: "Calls, by method and by OK or the error's reason.",
    labelNames: ["method", "result"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers,
  });

  const server = createServer(async (request, response) => {
    if (request.url?.split("?", 1)[0] !== "/metrics") return response.writeHead(404).end();
    // The default metrics read /proc, which fails when descriptors run out. That must not end the service.
    const text = await registry.metrics().catch(() => undefined);
    return response.writeHead(text ? 200 : 500, { "content-type": registry.contentType }).end(text);
  });
  return { server, onCall: ({ method, result, seconds }) => calls.observe({ method, result }, seconds) };
}

type GaugeRow = [name: string, help: string, read: () => number | undefined];

function gaugesOf({ sessions, accounts, clock, status, streams }: MetricsOptions): GaugeRow[] {
  const openedAtMs = (): number[] =>
    [...sessions.queue.states.values()].flatMap(({ openRequests }) =>
      openRequests.map(({ storedAtMs }) => storedAtMs),
    );

  function oldestAgeSeconds(): number {
    const nowMs = clock.now();
    return (nowMs - openedAtMs().reduce((oldest, atMs) => Math.min(oldest, atMs), nowMs)) / 1000;
  }

  return [
    ["jaah_runs_live", "Sessions with a host.", () => status().runs?.live],
    ["jaah_runs_queued", "Sessions that wait for a slot.", () => status().runs?.queued],
    ["jaah_runs_parked", "Sessions that wait for a usage limit to lift.", () => status().runs?.parked],
    ["jaah_runs_released", "Sessions that wait for a person without a slot.", () => status().runs?.released],
    ["jaah_runs_max", "The number of slots.", () => status().runs?.max],
    ["jaah_streams_open", "Parked calls.", streams],
    ["jaah_sessions_damaged", "Sessions whose files were found damaged.", () => sessions.damaged.size],
    [
      "jaah_storage_failing",
      "1 while writes fail.",
      () => Number(sessions.health.storageError !== undefined),
    ],
    [
      "jaah_forward_lag_events",
      "Events that the control plane has not acknowledged.",
      () => Number(status().forwarding?.lagEvents ?? 0),
    ],
    [
      "jaah_forward_stalled_sessions",
      "Sessions whose last delivery failed.",
      () => status().forwarding?.stalled.length,
    ],
    [
      "jaah_trace_lag_events",
      "Events whose spans the collector has yet to get.",
      () => Number(status().traces?.lagEvents ?? 0),
    ],
    [
      "jaah_trace_stalled_sessions",
      "Sessions whose last export failed.",
      () => status().traces?.stalled.length,
    ],
    [
      "jaah_trace_rejected_spans",
      "Spans that the collector has refused or dropped since the service started.",
      () => Number(status().traces?.rejectedSpans ?? 0),
    ],
    [
      "jaah_hook_pending_notices",
      "Notices that hooks have yet to take.",
      () => status().hooks.reduce((sum, { pending }) => sum + pending, 0),
    ],
    [
      "jaah_hooks_failing",
      "Hooks whose last delivery failed.",
      () => status().hooks.filter(({ error }) => error !== undefined).length,
    ],
    ["jaah_questions_open", "Requests that wait for a person.", () => openedAtMs().length],
    ["jaah_question_oldest_age_seconds", "How long the oldest of them has waited.", oldestAgeSeconds],
    ["jaah_accounts_limited", "Accounts that a usage limit holds back.", () => accounts.limited().size],
    [
      "jaah_fleet_out",
      "1 while a node is out of its fleet, or cannot do its work there.",
      () => Number(status().fleet?.error !== undefined),
    ],
    [
      "jaah_fleet_lag_events",
      "Events that NATS has not acknowledged.",
      () => Number(status().fleet?.lagEvents ?? 0),
    ],
  ];
}
