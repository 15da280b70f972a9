import type { Logger } from "pino";
import type { Clock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";

/** The worst comes first. While the disk refuses all writes, each launch that the node claimed would be stuck. */
const kinds = {
  callsConsumer: { says: "it cannot take calls", stopsCalls: true, stopsLaunches: true },
  callPulls: { says: "it cannot take calls", stopsCalls: true, stopsLaunches: true },
  disk: { says: "it cannot store calls", stopsCalls: false, stopsLaunches: true },
  sessionFiles: { says: "it cannot store calls", stopsCalls: false, stopsLaunches: false },
  launchConsumer: { says: "it cannot take some launches", stopsCalls: false, stopsLaunches: false },
  permissions: { says: "it lacks a permission", stopsCalls: false, stopsLaunches: false },
};

export type ProblemKind = keyof typeof kinds;

/** What keeps a node from its work while NATS still takes its heartbeats. */
export interface Problems {
  /** Whatever met it tries again and raises it anew, so it lapses if nothing does. */
  raise(kind: ProblemKind, cause: string): void;
  clear(kind: ProblemKind): void;
  worst(): string | undefined;
  stopsCalls(): boolean;
  stopsLaunches(): boolean;
}

export interface ProblemsOptions {
  clock: Clock;
  log: Pick<Logger, "error">;
  heartbeatMs: number;
}

export function createProblems({ clock, log, heartbeatMs }: ProblemsOptions): Problems {
  const raised = new Map<ProblemKind, { text: string; untilMs: number }>();
  /** Longer than a failed request, the pause after it and a redelivery together. */
  const lapseMs = limits.fleetCallMs + limits.backoffMaxMs + heartbeatMs * limits.fleetMissedHeartbeats;

  const stands = (kind: ProblemKind): boolean => clock.monotonicMs() < (raised.get(kind)?.untilMs ?? 0);
  const standing = (): ProblemKind[] => (Object.keys(kinds) as ProblemKind[]).filter(stands);

  return {
    raise(kind: ProblemKind, cause: string): void {
      const text = `${kinds[kind].says}: ${cause}`;
      if (!stands(kind)) log.error({ cause: text }, "failing in the fleet");
      raised.set(kind, { text, untilMs: clock.monotonicMs() + lapseMs });
    },
    clear: (kind) => void raised.delete(kind),
    worst: () => standing().map((kind) => raised.get(kind)?.text)[0],
    stopsCalls: () => standing().some((kind) => kinds[kind].stopsCalls),
    stopsLaunches: () => standing().some((kind) => kinds[kind].stopsLaunches),
  };
}
