import { expect, test, vi } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { createFakeClock } from "../../test/support/fake-clock.js";
import { watchModelCalls } from "./model-calls.js";

function watched() {
  const clock = createFakeClock();
  const onLimit = vi.fn();
  const normaliser = {
    modelCall: vi.fn(),
    classify: (failure) => failure,
    expectLimit() {},
    failTurn() {},
    isRunningTool: vi.fn(),
  };
  const budget = { admit: async () => true, onUncountedCall: vi.fn() };
  const options = { isWorking: () => true, isOver: () => false, onProgress() {} };
  const calls = watchModelCalls({ clock, normaliser, budget, onLimit, ...options });
  async function call(hasTools, end) {
    await calls.admit();
    return calls.onCall({ request: { hasTools, model: "asked", bytes: 1 }, ...end }, calls.turn());
  }
  return { clock, onLimit, normaliser, budget, calls, call };
}

const quota = { failure: { reason: "usage_limit", message: "quota" } };
const answered = { usage: { tokens: {}, count: "whole" } };

test.each([
  ["spent credit", "no_credit", undefined, "withhold"],
  ["a monthly cap with no time", "usage_limit", undefined, "withhold"],
  ["a rate limit for an hour", "rate_limit", 3_600_000, "withhold"],
  ["a rate limit for seconds", "rate_limit", 5000, "pass"],
  ["a rate limit with no time", "rate_limit", undefined, "pass"],
  ["an overload for an hour", "server_error", 3_600_000, "pass"],
])("the work meets %s", async (_, reason, waitMs, verdict) => {
  const { clock, call, onLimit } = watched();
  const resetsAtMs = waitMs && clock.now() + waitMs;
  expect(await call(true, { failure: { reason, message: "no", resetsAtMs } })).toBe(verdict);
  expect(onLimit).toHaveBeenCalledTimes(verdict === "withhold" ? 1 : 0);
});

test("a limit on a call without tools ends the run if the agent then only waits", async () => {
  const { clock, call, onLimit } = watched();
  expect(await call(false, quota)).toBe("pass");
  clock.advance(limits.sideCallLimitMs);
  expect(onLimit).toHaveBeenCalledOnce();
});

test("a limit on a side call in mid-turn ends the run once the agent only waits, and not while a tool runs", async () => {
  const { clock, call, onLimit, normaliser } = watched();
  await call(true, answered);
  await call(false, quota);
  normaliser.isRunningTool.mockReturnValue(true);
  clock.advance(10 * limits.sideCallLimitMs);
  expect(onLimit).not.toHaveBeenCalled();

  normaliser.isRunningTool.mockReturnValue(false);
  clock.advance(limits.sideCallLimitMs);
  expect(onLimit).toHaveBeenCalledOnce();
});

test("it does not once the work has gone on", async () => {
  const { clock, call, onLimit } = watched();
  for (const [hasTools, end] of [
    [true, answered],
    [false, quota],
    [true, answered],
  ])
    await call(hasTools, end);
  clock.advance(10 * limits.sideCallLimitMs);
  expect(onLimit).not.toHaveBeenCalled();
});

test("a call that the agent gave up unanswered has failed, unless a retry is answered", async () => {
  const { calls, call } = watched();
  calls.onGivenUp({ hasTools: true, model: "asked", bytes: 1 }, calls.turn());
  expect(calls.failure()).toMatchObject({ reason: "connection" });
  await call(true, answered);
  expect(calls.failure()).toBeUndefined();
});

test.each(["before", "after"])("it does not if a slow call began %s it", async (when) => {
  const { clock, calls, call, onLimit } = watched();
  if (when === "before") await calls.admit();
  await call(false, quota);
  if (when === "after") await calls.admit();
  clock.advance(10 * limits.sideCallLimitMs);
  expect(onLimit).not.toHaveBeenCalled();
});

test("a reply that names no model counts under the one that was asked for", async () => {
  const { call, normaliser, budget } = watched();
  await call(true, { usage: { tokens: { input: 3 }, count: "cut" } });
  expect(normaliser.modelCall).toHaveBeenCalledWith({ input: 3, model: "asked" }, "cut", expect.any(Object));
  expect(budget.onUncountedCall).not.toHaveBeenCalled();
});

test("what another model spent within a call counts under that model", async () => {
  const { call, normaliser } = watched();
  const advisor = { model: "advisor", input: 9 };
  await call(true, { usage: { tokens: { input: 3 }, otherModels: [advisor], count: "whole" } });
  expect(normaliser.modelCall.mock.calls.map(([tokens]) => tokens)).toEqual([
    { input: 3, model: "asked" },
    advisor,
  ]);
});

test("a call that an earlier turn gave up is counted, and does not undo this turn's failure", async () => {
  const { calls, call, normaliser } = watched();
  await calls.admit();
  calls.startTurn();
  const failure = { reason: "unauthenticated", message: "no" };
  await call(true, { failure });
  const usage = { tokens: { input: 3 }, count: "whole" };
  calls.onCall({ request: { hasTools: true, model: "asked", bytes: 1 }, usage, wasAbandoned: true }, 0);
  expect(calls.failure()).toEqual(failure);
  expect(normaliser.modelCall).toHaveBeenCalledOnce();
});

test("a call that this turn gives up has failed, also after an earlier turn's call has ended in it", async () => {
  const { calls } = watched();
  const request = { hasTools: true, model: "asked", bytes: 1 };
  await calls.admit();
  calls.startTurn();
  calls.onCall({ request, ...answered }, 0);
  await calls.admit();
  calls.onGivenUp(request, calls.turn());
  expect(calls.failure()).toMatchObject({ reason: "connection" });
});
