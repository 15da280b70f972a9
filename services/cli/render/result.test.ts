import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { Cause, Outcome, WorktreeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { LandingKind } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { endLines, summaryLines } from "./ending.js";
import { changesLine, resultStepLines } from "./result.js";
import { createLook } from "./style.js";

const stat = { files: 2, insertions: 1200n, deletions: 3n };
const saved = {
  branch: "jaah/s",
  head: "a".repeat(40),
  result: "b".repeat(40),
  changedPaths: ["x", "y"],
  stat,
};
const ended = (fields) =>
  create(SessionSchema, {
    sessionId: "s",
    state: SessionState.ENDED,
    outcome: Outcome.SETTLED,
    cause: Cause.TURN_COMPLETE,
    worktree: saved,
    ...fields,
  });

test.each([
  [{}, "2 changed paths on jaah/s · +1,200 -3"],
  [{ uncommitted: true }, "2 changed paths, not all committed, saved as bbbbbbbbbbbb · +1,200 -3"],
  [{ branch: "" }, "2 changed paths, on no branch, saved as bbbbbbbbbbbb · +1,200 -3"],
  [{ unsaved: ["lib is a submodule"] }, "2 changed paths in the worktree · +1,200 -3"],
  [{ result: undefined, stat: undefined }, "2 changed paths in the worktree"],
  [{ changedPaths: [], stat: {} }, "0 changed paths on jaah/s"],
  [{ head: undefined, result: undefined }, undefined],
])("a branch is named only if it holds the work (%#)", (fields, line) => {
  expect(changesLine(create(WorktreeSchema, { ...saved, ...fields }))).toBe(line);
});

const review = "Review it with: jaah diff s";

test.each([
  [{}, [review, "Land it with: jaah land s"]],
  [{ verified: false }, [review]],
  [
    { missingOnto: "c".repeat(40) },
    [review, "Ask for the rebase again with: jaah resume s --onto cccccccccccc"],
  ],
  [{ outcome: Outcome.FAILED }, [review]],
  [{ worktree: { ...saved, unsaved: ["x"] } }, [review]],
  [{ worktree: { ...saved, stat: {} } }, []],
  [{ worktree: undefined }, []],
  [{ landing: { kind: LandingKind.SQUASH, target: "main" } }, ["Squashed onto main"]],
])("only a result that would land is offered for landing (%#)", (fields, lines) => {
  expect(resultStepLines(ended(fields))).toEqual(lines);
});

test.each([
  [true, "✓ settled · turn_complete · verified · session s"],
  [false, "✓ settled · turn_complete · not verified · session s"],
  [undefined, "✓ settled · turn_complete · session s"],
])("the summary says whether the work is verified: %s", (verified, line) => {
  expect(summaryLines(ended({ verified }), createLook({ colour: false }))[0]).toBe(line);
});

test("a worktree's notes and its unsaved work show once each", () => {
  const worktree = { ...saved, unsaved: ["one", "two"], notes: ["no hooks"] };
  expect(endLines(ended({ worktree, notes: ["the result has a fault: one"] }))).toEqual([
    "jaah: note: the result has a fault: one",
    "jaah: note: the result has a fault: two",
    "jaah: note: no hooks",
  ]);
});

test.each([
  [Cause.SETUP_FAILED, "", "mend the cause or the --setup command"],
  [Cause.VERIFY_FAILED, "", "checks' output with jaah events s, then go on with: jaah resume s PROMPT"],
  [Cause.TIMEOUT, "the work timeout of 1h passed", "jaah resume s --work-timeout DURATION"],
])("the cause %s has a next step of its own", (cause, message, advice) => {
  const session = ended({ outcome: Outcome.FAILED, cause, message, capabilities: { resume: true } });
  expect(endLines(session).join("\n")).toContain(advice);
});
