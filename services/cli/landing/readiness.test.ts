import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { workToLand } from "./readiness.js";

const worktree = { base: "a".repeat(40), result: "b".repeat(40) };
const sessionWith = (fields) =>
  create(SessionSchema, {
    sessionId: "s",
    state: SessionState.ENDED,
    outcome: Outcome.SETTLED,
    worktree,
    ...fields,
  });

test.each([
  [{ outcome: Outcome.CANCELLED, cause: Cause.CLOSED }, "did not settle (cancelled: closed)"],
  [{ approvedResult: "c".repeat(40) }, "changed since result cccccccccccc was approved"],
  [{ hasUnapprovedWork: true }, "not approved for this result"],
  [{ verified: false }, "checks have not passed on this result"],
  [
    { worktree: { ...worktree, unsaved: ["lib is a submodule"] } },
    "the result has a fault: lib is a submodule",
  ],
])("%j lands only by force", (fields, message) => {
  expect(() => workToLand(sessionWith(fields), {})).toThrow(message);
  expect(workToLand(sessionWith(fields), { force: true, reviewed: "bbbbbbb" })).toMatchObject(worktree);
});

test.each([
  [{ state: SessionState.WAITING, openRequestIds: ["s.q"] }, "is waiting; answer its question"],
  [{ worktree: undefined }, "has no worktree"],
  [{ worktree: { unsaved: ["the disk is full"] } }, "has no result: the disk is full"],
  [{ worktree: { ...worktree, result: "--all" } }, "has no result"],
  [{ worktree: { ...worktree, result: "c".repeat(40) } }, "is cccccccccccc, not bbbbbbb"],
])("%j does not land at all", (fields, message) => {
  expect(() => workToLand(sessionWith(fields), { force: true, reviewed: "bbbbbbb" })).toThrow(message);
});
