import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { chooseSessions } from "./groups.js";

const nowMs = 2 * limits.consoleNeedMs;
const all = { state: "", label: "", words: "" };
const ended = (outcome, more = {}) => ({
  state: SessionState.ENDED,
  outcome,
  endedAt: timestampFromMs(nowMs),
  ...more,
});
const groupsOf = (session, choice = all) =>
  chooseSessions([create(SessionSchema, session)], choice, nowMs).map(([group]) => group);

test.each([
  ["asks", "needs", { state: SessionState.WAITING, openRequestIds: ["s.r"] }],
  ["is unreachable", "needs", { state: SessionState.UNREACHABLE }],
  ["has failed", "needs", ended(Outcome.FAILED)],
  ["can be landed", "needs", ended(Outcome.SETTLED, { stat: { files: 1 } })],
  ["has landed", "ended", ended(Outcome.SETTLED, { stat: { files: 1 }, landing: {} })],
  ["failed long ago", "ended", ended(Outcome.FAILED, { endedAt: timestampFromMs(0) })],
  ["was closed", "ended", ended(Outcome.CANCELLED, { cause: Cause.CLOSED })],
  ["is idle", "running", { state: SessionState.IDLE }],
  ["is parked", "queued", { state: SessionState.PARKED }],
])("a run that %s is under %s", (_, group, session) => {
  expect(groupsOf(session)).toEqual([group]);
});

test.each([
  [{ state: "failed" }, true],
  [{ state: "ended" }, false],
  [{ label: "team=web" }, true],
  [{ label: "team=w" }, false],
  [{ words: "THE ROOF" }, true],
  [{ words: "attic" }, false],
  [{ words: "attic", found: new Set(["s"]) }, true],
])("%j chooses a failed run about a roof: %s", (choice, isChosen) => {
  const session = ended(Outcome.FAILED, { sessionId: "s", title: "Mend the roof", labels: { team: "web" } });
  expect(groupsOf(session, { ...all, ...choice }).length > 0).toBe(isChosen);
});
