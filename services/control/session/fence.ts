// In a guest the kernel cannot tell a host from its agent. The host is whoever attached first, and knows that secret.
import type { Guest } from "../../../gen/jaah/store/v1/records_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { type Fact, recordFact } from "./facts.js";
import { liveAttempt } from "./queries.js";
import type { State } from "./state.js";
import type { StoredGuest } from "./state-attempt.js";

export function storedGuest({ title, id, stop, attachMs }: Guest): StoredGuest {
  return { title, id, stop, attachMs: Number(attachMs) };
}

/** It is stored before the host learns its launch, so no agent exists while the place is open. */
export function raiseFence(state: State, secretSha256: string): Fact[] {
  const attempt = liveAttempt(state);
  if (attempt?.fence === secretSha256) return [];
  if (attempt === undefined || attempt.report) throw refusal("NOT_RUN_HOST", "this attempt has ended");
  if (attempt.fence !== undefined) throw refusal("NOT_RUN_HOST", "another host has attached to this attempt");
  return [recordFact({ case: "fenced", value: { secretSha256 } })];
}
