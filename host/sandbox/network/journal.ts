// Tells a run's readers where it went: each destination once for each decision, and a count past the limit.
import { NetworkDecision } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { limits } from "../../../services/shared/base/limits.js";
import { authorityOf, type Destination } from "../../../services/shared/sandbox/destination.js";
import type { Normaliser } from "../../events/normaliser.js";
import type { Verdict } from "./guard.js";

export interface Journal {
  add(destination: Destination, verdict: Verdict): void;
  notes(): string[];
}

export function createJournal(normaliser: Pick<Normaliser, "network" | "warn">): Journal {
  // Each has its own limit, so that a flood of refusals cannot hide a connection that was made.
  const told = { allowed: new Set<string>(), denied: new Set<string>() };
  const untold = { allowed: 0, denied: 0 };
  return {
    add(destination: Destination, verdict: Verdict): void {
      const { is, reason } = verdict;
      const isLasting = is === "allowed" && reason !== "once";
      const key = `${authorityOf(destination)} ${isLasting ? "" : reason}`;
      if (told[is].has(key)) return;
      if (told[is].size >= limits.networkEvents) {
        untold[is]++;
        normaliser.warn(
          "too_many_destinations",
          `The sandbox has ${is} ${limits.networkEvents} destinations. Further ones are only counted.`,
        );
        return;
      }
      told[is].add(key);
      normaliser.network(
        verdict.is === "allowed"
          ? { ...destination, reason, decision: NetworkDecision.ALLOWED }
          : { ...destination, reason, decision: NetworkDecision.DENIED, address: verdict.address },
      );
    },
    notes: (): string[] =>
      Object.entries(untold)
        .filter(([, count]) => count > 0)
        .map(([is, count]) => `${count} further connections from the sandbox were ${is}, and have no event`),
  };
}
