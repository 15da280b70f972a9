import type { Cause, ErrorClass, Next, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Frozen } from "./frozen.js";
import type { StoredProcess } from "./state-settings.js";

export type Ending = Frozen<{ outcome: Outcome; cause: Cause; message: string }>;

export type UsedResources = Frozen<{ cpuMs: number; peakMemoryBytes?: number; sampled?: boolean }>;
/** What a launcher was started with. */
export type StoredGuest = Frozen<{ title: string; id: string; stop: string[]; attachMs: number }>;

export type Attempt = Frozen<{
  start: {
    number: number;
    storedAtMs: number;
    host?: StoredProcess;
    accountSlug?: string;
    marker: number;
    /** In hex. */
    spoolKey: string;
    cgroup?: string;
    stateDir?: string;
    /** Set if `host` is a launcher. */
    guest?: StoredGuest;
  };
  /** The SHA-256 of the secret with which a guest's host first attached. */
  fence?: string;
  keySpent: boolean;
  setupsPassed?: number;
  /** The session had given up its slot, and no agent has had a prompt since. */
  followsRelease?: boolean;
  /** It is to end, so that another run can have its slot. */
  isReleasing?: boolean;
  /** It has a `session_start`. */
  ready: boolean;
  /** Its latest turn. */
  turn?: { state: "open" | "completed" | "cancelled" | "failed"; failure?: string };
  /** The latest error that no later turn has made good. A warning is none. */
  error?: { class: ErrorClass; reason: string };
  /** The agent has said something, called a tool or used a verb. */
  worked?: boolean;
  cost?: {
    reportedUsd: number;
    /** Set once the gateway has counted a call. */
    estimatedUsd?: number;
    unpricedModel?: string;
  };
  /** The usage limit that it met, with the reset if that was known and still ahead. */
  limit?: { resetsAtMs?: number; message: string };
  /** Its latest batch, perhaps only the part that was written before a crash. */
  batch?: { id: number; firstSeq: number; lastSeq: number; count: number };
  /** The steers and answers that were cancelled, in words. */
  undelivered: string[];
  /** Why TurnSettle said close. */
  closing?: Cause;
  report?: {
    cause: Cause;
    message?: string;
    /** What the host says was lost on the way. */
    notes: string[];
    exitCode?: number;
    signal?: string;
    stderrTail?: string;
    skippedUpdates: number;
    resources?: UsedResources;
    hasSurvivors?: boolean;
  };
  judged?: Ending;
  end?: { outcome: Outcome; cause: Cause; message?: string; next: Next; atMs: number; eventOffset: number };
}>;
