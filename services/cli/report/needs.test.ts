import { create } from "@bufbuild/protobuf";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { spentBudget } from "../../shared/launch/budget.js";
import { landAllCommands, needsOf } from "./needs.js";
import { totalsOf } from "./totals.js";
import { runCells, totalCells } from "./wording.js";

const stat = { files: 1, insertions: 2n, deletions: 3n };
const failed = { outcome: Outcome.FAILED, cause: Cause.VERIFY_FAILED };
const limited = (cause, message) => ({ ...failed, cause, message, capabilities: { resume: true } });
const overBudget = (budgets) => `the budget of ${spentBudget(budgets, 2n, 2).budget} is spent`;
const ended = (fields) =>
  create(SessionSchema, {
    sessionId: "s",
    state: SessionState.ENDED,
    outcome: Outcome.SETTLED,
    attempt: 1,
    ...fields,
  });

test.each([
  [{}, undefined],
  [{ verified: true, stat: {} }, undefined],
  [{ verified: true, stat }, "ready: diff s, land s"],
  [{ verified: true, stat, landing: {} }, undefined],
  [{ verified: true, stat, hasUnsavedWork: true }, "unsaved: show s"],
  [{ verified: true, stat, hasUnapprovedWork: true }, "unapproved: diff s"],
  [{ verified: true, stat, hasUnapprovedWork: true, landing: {} }, undefined],
  [{ stat }, "unverified: diff s, land s"],
  [{ verified: false, stat }, "unverified: events s, diff s"],
  [{ verified: false, stat, capabilities: { resume: true } }, "unverified: events s, diff s, resume s"],
  [
    { verified: true, stat, missingOnto: "c".repeat(40) },
    "unrebased: events s, resume s --onto cccccccccccc",
  ],
  [{ verified: false }, "unverified: events s"],
  [failed, "failure: events s"],
  [{ ...failed, stat, capabilities: { resume: true } }, "failure: events s, diff s, resume s PROMPT"],
  [{ ...failed, stat, landing: {} }, undefined],
  [{ ...failed, cause: Cause.SETUP_FAILED }, "failure: events s, resume s"],
  [limited(Cause.BUDGET, overBudget({ maxCostUsd: 1 })), "failure: events s, resume s --max-cost USD"],
  [limited(Cause.BUDGET, overBudget({ maxTokens: 1n })), "failure: events s, resume s --max-tokens N"],
  [limited(Cause.TIMEOUT, "the work timeout of 1h"), "failure: events s, resume s --work-timeout DURATION"],
  [{ outcome: Outcome.LIMITED, cause: Cause.USAGE_LIMIT }, "failure: events s"],
  [{ outcome: Outcome.CANCELLED, cause: Cause.IDLE }, "failure: events s"],
  [{ outcome: Outcome.CANCELLED, cause: Cause.CLOSED, stat }, undefined],
  [{ outcome: Outcome.FAILED, cause: Cause.GATE_DECLINED, stat, verified: true }, undefined],
  [{ damage: "line 3" }, "failure: show s"],
  [{ state: SessionState.RUNNING, verified: false, stat }, undefined],
  [{ state: SessionState.UNREACHABLE }, "unreachable: nodes"],
])("a run needs a person only for what nobody has seen to (%#)", (fields, expected) => {
  const [need] = needsOf([ended(fields)], [], (id) => id);
  expect(need && `${need.kind}: ${need.commands.join(", ").replaceAll("jaah ", "")}`).toBe(expected);
});

test.each([
  [["night", "night"], ["All of them: jaah land s0 s1"]],
  [
    ["a", "b", "a", "b", undefined],
    ["All of batch a: jaah land s0 s2", "All of batch b: jaah land s1 s3"],
  ],
  [["night", "other"], []],
  [[undefined, undefined], []],
  [["night"], []],
])("one command lands the ready runs of a batch, if they are several: %j", (batches, lines) => {
  const sessions = batches.map((batchId, n) => ended({ sessionId: `s${n}`, batchId, verified: true, stat }));
  const commands = landAllCommands(needsOf(sessions, [], String), sessions, String);
  expect(commands.map(({ label, command }) => `${label}: ${command}`)).toEqual(lines);
});

test.each([
  [[{ reportedCostUsd: 1, estimatedCostUsd: 2 }, { reportedCostUsd: 4 }], "$6.00"],
  [[{ estimatedCostUsd: 2, unpricedTokens: 1n }], "≥$2.00"],
  [[{ reportedCostUsd: 4 }, { inputTokens: 5n }], "≥$4.00"],
  [[{ inputTokens: 5n }], "-"],
])("a total counts one cost of each run, and is marked if it lacks any (%#)", (usages, cost) => {
  const queued = ended({ state: SessionState.QUEUED, attempt: 0 });
  expect(totalCells(totalsOf([queued, ...usages.map((usage) => ended({ usage }))])).at(-1)).toBe(cost);
});

test("the time of a run that still works is a lower bound", () => {
  const running = ended({ state: SessionState.RUNNING, hostPid: 1, workTime: durationFromMs(61_000), stat });
  expect(runCells(running)).toEqual(["running", "-", "+2 -3 in 1 file", "≥1m1s", "-"]);
});

test("a run's outcome says if it was in a sandbox", () => {
  expect(runCells(ended({ sandbox: true }))[0]).toBe("settled, sandboxed");
  expect(runCells(ended({}))[0]).toBe("settled");
});
