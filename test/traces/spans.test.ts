import { afterAll, expect, test } from "vitest";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { fromPlain } from "../../services/shared/base/plain/read.js";
import { runningNode } from "../support/node.js";
import { kill, until } from "../support/processes.js";
import { saysDone } from "../support/scripted-agent.js";
import { expectTokensOfLog, otelConfig, startCollector } from "./collector.js";

const collector = await startCollector({ onEnd: afterAll });
const node = await runningNode({ config: otelConfig(collector), onEnd: afterAll });

const [traceId, callerSpan] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
const traceparent = `00-${traceId}-${callerSpan}-01`;
const metaOf = (agent, method) =>
  agent
    .frames()
    .filter((frame) => frame.method === method)
    .map(({ params }) => params._meta);

const works = {
  prompt: (a) => {
    const call = (toolCallId, more) =>
      a.update({ sessionUpdate: "tool_call", toolCallId, title: "PRIVATE title", ...more });
    const content = [{ type: "content", content: { type: "text", text: "PRIVATE output" } }];
    call("1", { kind: "execute", status: "failed", rawInput: { command: "echo PRIVATE" }, content });
    call("2", {
      kind: "read",
      status: "completed",
      locations: [{ path: "/PRIVATE" }],
      rawInput: { at: "PRIVATE" },
    });
    a.say("PRIVATE reply");
    const usage = { input_tokens: 7, cache_read_tokens: 100, cache_write_tokens: 20, output_tokens: 3 };
    return { stopReason: "end_turn", _meta: { "jaah.ai": { usage } } };
  },
};

test("a run is one trace with its turn, tools and checks, and with no word of the user's or the agent's", async () => {
  const launch = {
    prompt: "PRIVATE prompt",
    setup: ["echo PRIVATE"],
    verify: ["echo PRIVATE"],
    labels: { team: "a" },
  };
  const id = await node.launch(node.agent(works), launch);
  const { events } = await node.ended(id);
  const { spans, paths, named } = await collector.trace(id);

  expect(paths).toEqual([
    "/wait queued",
    "/attempt/check setup",
    "/attempt/invoke_agent agent/execute_tool execute",
    "/attempt/invoke_agent agent/execute_tool read",
    "/attempt/invoke_agent agent",
    "/attempt/check verify",
    "/attempt",
    "",
  ]);
  expect(named("execute_tool").map(({ status }) => status.code)).toEqual([2, 0]);
  expect(named("session")[0].attributes).toMatchObject({ "jaah.outcome": "settled", "jaah.label.team": "a" });
  expect(named("invoke_agent")[0].attributes["gen_ai.usage.input_tokens"]).toBe(127);
  expectTokensOfLog(spans, events);
  expect(collector.requests.map(({ body }) => body).join()).not.toContain("PRIVATE");
});

test("with capture_content, spans have the prompt, the reply, and the input and output of tools", async () => {
  const own = await startCollector();
  const asked = await runningNode({ config: otelConfig(own, "capture_content = true") });
  const { named } = await own.trace(await asked.launch(asked.agent(works), { prompt: "PRIVATE prompt" }));

  const [{ attributes }] = named("invoke_agent");
  expect(JSON.parse(attributes["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "PRIVATE prompt" }] },
  ]);
  expect(attributes["gen_ai.output.messages"]).toContain("PRIVATE reply");
  expect(named("execute_tool").map((span) => span.attributes)).toMatchObject([
    {
      "gen_ai.tool.call.arguments": '{"command":"echo PRIVATE"}',
      "gen_ai.tool.call.result": "PRIVATE output",
    },
    { "gen_ai.tool.call.arguments": '{"at":"PRIVATE"}' },
  ]);
});

test("TRACEPARENT is the parent and goes on to the agent, and a resume stays in the trace with a link", async () => {
  const agent = node.agent({
    ...saysDone,
    capabilities: { sessionCapabilities: { resume: {} } },
    "session/resume": () => ({}),
  });
  const env = { TRACEPARENT: traceparent, TRACESTATE: "ci=7" };
  const ran = await node.jaah(["run", "go", "--session", "child", "--", ...agent.argv], { env });
  expect(ran.code, ran.stderr).toBe(0);
  const other = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
  expect((await node.jaah(["resume", "child", "more"], { env: { TRACEPARENT: other } })).code).toBe(0);
  const { named } = await collector.trace("child", 2);

  expect(named("session")).toMatchObject([{ traceId, parentSpanId: callerSpan, traceState: "ci=7" }]);
  const contextOf = ({ spanId }) => ({ traceparent: `00-${traceId}-${spanId}-01`, tracestate: "ci=7" });
  expect(metaOf(agent, "session/prompt")).toEqual(named("invoke_agent").map(contextOf));
  expect([...metaOf(agent, "session/new"), ...metaOf(agent, "session/resume")]).toEqual(
    named("attempt").map(contextOf),
  );
  expect(named("attempt").map(({ links }) => links)).toMatchObject([[], [{ traceId: "a".repeat(32) }]]);
});

test("the header gives the parent too, and a start with another one is still a repeat", async () => {
  const launch = fromPlain(LaunchSchema, node.launchOf(node.agent(saysDone)));
  const start = (parent) => node.client.startSession({ launch }, { headers: { traceparent: parent } });
  expect((await start(traceparent)).created).toBe(true);
  expect((await start(traceparent.replace("4bf", "111"))).created).toBe(false);

  expect((await collector.trace(launch.sessionId)).named("session")).toMatchObject([{ traceId }]);
});

test("a malformed parent is ignored", async () => {
  const id = await node.launch(
    node.agent(saysDone),
    {},
    { traceparent: traceparent.toUpperCase(), tracestate: "a=b" },
  );
  const [root] = (await collector.trace(id)).named("session");
  expect([root.parentSpanId, root.traceState]).toEqual([undefined, undefined]);
});

test("with traces off, the agent gets the caller's own context, and nothing if there is none", async () => {
  const plain = await runningNode();
  const [child, orphan] = [plain.agent(saysDone), plain.agent(saysDone)];
  await plain.ended(await plain.launch(child, {}, { traceparent }));
  await plain.ended(await plain.launch(orphan));

  expect([...metaOf(child, "session/new"), ...metaOf(child, "session/prompt")]).toEqual([
    { traceparent },
    { traceparent },
  ]);
  expect(metaOf(orphan, "session/prompt")).toEqual([undefined]);
});

test("a question is a wait, and what a lost host leaves open ends as an error", async () => {
  const agent = node.agent({
    prompt: async (a) => {
      const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
      await a.request("elicitation/create", {
        sessionId: a.sessionId,
        mode: "form",
        message: "Which?",
        requestedSchema,
      });
      a.update({
        sessionUpdate: "tool_call",
        toolCallId: "1",
        kind: "execute",
        status: "in_progress",
        title: "sleep",
      });
      await a.forever();
    },
  });
  const host = node.host(agent, { retries: 0 });
  await node.event(host.id, "user_input_request");
  await node.answer((await node.request(host.id)).requestId, { colour: "red" });
  await node.event(host.id, "command_execution");
  await until(() => collector.of(host.id).some(({ name }) => name === "wait elicitation"));
  kill(host.pid);
  const { spans } = await collector.trace(host.id);

  expect(Object.fromEntries(spans.map(({ name, attributes }) => [name, attributes["error.type"]]))).toEqual({
    "wait queued": undefined,
    "wait elicitation": undefined,
    "execute_tool execute": expect.stringMatching(/host_lost|failed/),
    "invoke_agent agent": "host_lost",
    attempt: "host_lost",
    session: "host_lost",
  });
});
