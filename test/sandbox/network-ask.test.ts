import { afterAll, expect, test } from "vitest";
import { choosing, openEditor, withForms } from "../editor/editor.js";
import { runningNode } from "../support/node.js";
import { until } from "../support/processes.js";
import { saysDone } from "../support/scripted-agent.js";
import { greeter, shellAgent, shellRun } from "./network-rig.js";

const node = await runningNode({ config: "max_runs = 1\n", onEnd: afterAll });
const asking = { on_denied: "ask" };

async function answer({ id }, value) {
  const { requestId } = await node.request(id);
  await node.answer(requestId, { network: value });
}

const questionsOf = ({ id }) =>
  node.events(id).filter(({ kind, status }) => kind === "user_input_request" && status === "in_progress");

test("an answer lets the waiting request through, once or for the session, also over a restart and a resume", async () => {
  const origin = await greeter();
  const run = await shellRun(node, asking);
  const first = run.sh(`curl -s ${origin.url}`);
  const { requestId } = await node.request(run.id);
  const { stdout } = await node.jaah(["requests"]);
  expect(stdout).toContain(`Allow a connection to ${origin.authority}?`);
  expect(stdout).toContain("loopback");
  expect(origin.sockets.size).toBe(0);
  expect(await node.jaah(["answer", requestId, "once"])).toMatchObject({ code: 0 });
  expect((await first).stdout).toBe("hello");

  const many = run.sh(`for i in 1 2 3; do curl -s --proxytunnel ${origin.url} & done; wait`);
  await node.request(run.id);
  await node.stop("SIGKILL");
  await node.start();
  await answer(run, "session");
  expect((await many).stdout).toBe("hellohellohello");

  await run.close();
  expect(await node.jaah(["resume", run.id, "--detach", "again"])).toMatchObject({ code: 0 });
  await node.event(run.id, "turn_end", ({ attempt }) => attempt === 2);
  expect((await run.sh(`curl -s ${origin.url}`)).stdout).toBe("hello");
  await run.close();
  expect(questionsOf(run).map(({ data }) => data.origin)).toEqual(["network", "network"]);
  expect(run.network()).toEqual(
    ["once", "session", "listed"].map((why) => `${origin.authority} allowed ${why}`),
  );
});

test("set-up and checks ask too, and a no stands", async () => {
  const [forSetup, forCheck, refused] = await Promise.all([1, 2, 3].map(() => greeter()));
  const run = await shellRun(node, {
    ...asking,
    supervision: "turn",
    setup: [`curl -sf ${forSetup.url}`],
    prompt: `$ curl -s ${refused.url} ${refused.url}`,
    verify: [`curl -sf ${forCheck.url}`],
  });
  await node.inState(run.id, "waiting");
  for (const value of ["once", "no", "once"]) await answer(run, value);
  const { end } = await node.ended(run.id);
  expect(end).toMatchObject({
    outcome: "settled",
    verified: true,
    notes: [expect.stringContaining(refused.authority)],
  });
  expect(run.agent.notes()[0].stdout.match(/a person said no/g)).toHaveLength(2);
  expect([questionsOf(run).length, refused.sockets.size]).toEqual([3, 0]);
});

test("a question that times out is a refusal, and the run goes on", async () => {
  const origin = await greeter();
  const launch = { ...asking, supervision: "turn", limits: { question_timeout: "0.2s" } };
  const run = await shellRun(node, { ...launch, prompt: `$ curl -s ${origin.url} ${origin.url}` });
  expect((await node.ended(run.id)).end.outcome).toBe("settled");
  expect([questionsOf(run).length, run.network()]).toEqual([1, [`${origin.authority} denied unanswered`]]);
});

test("a client that gives up is a refusal, and a close cancels what is still asked", async () => {
  const [first, second] = await Promise.all([1, 2].map(() => greeter()));
  const run = await shellRun(node, asking);
  await node.steer(run.id, `$ curl -s --proxytunnel --max-time 1 ${first.url}; curl -s ${second.url}`);
  await until(() => questionsOf(run).length === 2);
  expect(run.network()).toEqual([`${first.authority} denied unanswered`]);
  const { end } = await run.close();
  expect(end).toMatchObject({ cause: "closed", notes: [expect.stringContaining(second.authority)] });
  expect((await node.session(run.id)).open_request_ids).toEqual([]);
});

test.each(["once", "session"])(
  "%s, said to a run that has given up its slot, holds when it goes on",
  async (value) => {
    const origin = await greeter();
    const agent = shellAgent(node, `curl -s ${origin.url}`);
    const run = await shellRun(
      node,
      { ...asking, supervision: "turn", prompt: "go", release_after: "0.1s" },
      { agent },
    );
    await node.ended(await node.launch(node.agent(saysDone)));
    await answer(run, value);
    expect((await node.ended(run.id)).end).toMatchObject({ outcome: "settled", notes: [] });
    expect(agent.prompts().at(-1)).toContain(`A connection to ${origin.authority} had to wait`);
    expect([agent.notes().at(-1).stdout, questionsOf(run).length]).toEqual(["hello", 1]);
  },
);

test("an editor is asked in a dialog of the connection's own, and shows what became of it", async () => {
  const origin = await greeter();
  const agent = shellAgent(node);
  const flags = ["--sandbox", "--on-denied", "ask", "--setup", `curl -sf ${origin.url}`];
  const editor = await openEditor(node, [...flags, "--", ...agent.argv], {
    capabilities: withForms,
    onPermission: choosing("Allow for this session"),
  });
  const thread = await editor.start({ cwd: agent.folder });
  expect(await thread.prompt(`$ curl -s ${origin.url} ${origin.url}`)).toBe("end_turn");
  expect(agent.notes()[0].stdout).toBe("hellohello");
  expect(editor.asked("session/request_permission")).toMatchObject([
    { toolCall: { kind: "other", title: `Allow a connection to ${origin.authority}?` } },
  ]);
  expect(thread.said()).toContain(`Network: ${origin.authority}, allowed for this session`);
});
