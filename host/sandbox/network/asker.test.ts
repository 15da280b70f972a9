import { expect, test } from "vitest";
import { Decision } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { limits } from "../../../services/shared/base/limits.js";
import { createFakeClock } from "../../../test/support/fake-clock.js";
import { createAsker } from "./asker.js";

const resolutions = {
  once: { decision: Decision.ACCEPT, answers: { network: { values: ["once"] } } },
  session: { decision: Decision.ACCEPT, answers: { network: { values: ["session"] } } },
  no: { decision: Decision.ACCEPT, answers: { network: { values: ["no"] } } },
  decline: { decision: Decision.DECLINE, answers: {} },
  timeout: { decision: Decision.CANCEL, answers: {} },
  interrupt: { decision: Decision.CANCEL, answers: {}, isWithdrawn: true },
};

function rig(late = []) {
  const [clock, questions, listed] = [createFakeClock(), [], []];
  const ask = createAsker({
    clock,
    held: { ask: (_, { withdrawn }) => new Promise((resolve) => questions.push({ resolve, withdrawn })) },
    takeLateAnswer: () => late.shift(),
    onAllowedForSession: (authority) => listed.push(authority),
  });
  function connect(port = 443) {
    const client = new AbortController();
    const outcome = ask({ host: "a.example", port }, undefined, client.signal);
    return Object.assign(outcome, { giveUp: () => client.abort() });
  }
  async function answer(how) {
    questions.at(-1).resolve(resolutions[how]);
    await new Promise(setImmediate);
  }
  return { clock, questions, listed, connect, answer };
}

test.each([
  ["once", "once", 2],
  ["no", "no", 1],
  ["decline", "no", 1],
  ["timeout", "unanswered", 1],
  ["interrupt", "unanswered", 2],
])("%s gives all that wait %s, and a later connection makes it %i questions", async (how, outcome, count) => {
  const { questions, connect, answer } = rig();
  const waiting = [connect(), connect(), connect()];
  await answer(how);
  expect(await Promise.all(waiting)).toEqual([outcome, outcome, outcome]);
  void connect();
  expect(questions).toHaveLength(count);
});

test("a yes for the session lists the destination", async () => {
  const { listed, connect, answer } = rig();
  const waiting = connect();
  await answer("session");
  expect([await waiting, listed]).toEqual(["session", ["a.example:443"]]);
});

test("a destination that got no answer is asked about again after a while", async () => {
  const { clock, questions, connect, answer } = rig();
  void connect();
  await answer("timeout");
  clock.advance(limits.networkAskAgainMs);
  void connect();
  expect(questions).toHaveLength(2);
});

test("a question outlasts a client that tries again, and is withdrawn when none is left", async () => {
  const { clock, questions, connect } = rig();
  const first = connect();
  first.giveUp();
  expect(await first).toBe("unanswered");
  clock.advance(limits.networkQuestionLingerMs - 1);
  const second = connect();
  clock.advance(limits.networkQuestionLingerMs);
  expect(questions.map(({ withdrawn }) => withdrawn.aborted)).toEqual([false]);
  second.giveUp();
  clock.advance(limits.networkQuestionLingerMs);
  expect(questions[0].withdrawn.aborted).toBe(true);
});

test("a once that comes between two tries holds for the next, and no further", async () => {
  const { clock, questions, connect, answer } = rig();
  connect().giveUp();
  await answer("once");
  expect([await connect(), clock.pendingTimers()]).toEqual(["once", 0]);
  void connect();
  expect(questions).toHaveLength(2);
});

test.each(["once", "session", "no"])("%s, said after a release, needs no new question", async (late) => {
  const { questions, connect } = rig([late]);
  expect([await connect(), questions]).toEqual([late, []]);
});

test("a flood of destinations is no flood of questions", async () => {
  const { questions, connect } = rig();
  for (let port = 1; port <= limits.networkOpenQuestions; port++) void connect(port);
  expect(await connect(999)).toBe("too_many_questions");
  expect(questions).toHaveLength(limits.networkOpenQuestions);
});
