import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runningNode, scratchNode } from "../support/node.js";
import { jsonLines, repository, until } from "../support/processes.js";
import { saysDone } from "../support/scripted-agent.js";
import { expectTokensOfLog, otelConfig, otelEnv, startCollector } from "./collector.js";

const tracesOf = async (node) => (await node.client.getStatus({})).traces;

async function findingOf(node, options) {
  const { stdout } = await node.jaah(["doctor", "--format", "json"], options);
  return jsonLines(stdout).find(({ check }) => check === "traces");
}

test("a kill of the service loses no span, and what it sends again is the very same", async () => {
  const collector = await startCollector();
  const node = await runningNode({ config: otelConfig(collector) });
  const agent = node.agent({
    prompt: async (a) => {
      const call = (toolCallId, status) =>
        a.update({ sessionUpdate: "tool_call", toolCallId, kind: "read", title: "Read", status });
      a.update({ sessionUpdate: "tool_call", toolCallId: "long", kind: "execute", status: "in_progress" });
      for (const round of [1, 2, 3]) {
        for (let count = 0; count < 400; count++) call(`${round}-${count}`, "completed");
        await a.gate(round);
      }
      a.update({ sessionUpdate: "tool_call_update", toolCallId: "long", status: "completed" });
    },
  });
  const id = await node.launch(agent);
  const countOf = () => new Set(collector.spans.map(({ spanId }) => spanId)).size;

  await until(() => countOf() > 400);
  // The service dies after the collector has kept a batch, and before it has said so.
  collector.answer = () => "hang";
  agent.release(1);
  await until(() => countOf() > 401);
  await node.stop("SIGKILL");
  collector.answer = () => 200;
  agent.release(2);
  await node.start();
  await until(() => countOf() > 1200);
  await node.stop("SIGKILL");
  agent.release(3);
  await node.start();

  const { spans, named } = await collector.trace(id);
  expect(collector.spans.length).toBeGreaterThan(spans.length);
  expect(named("execute_tool read")).toHaveLength(1200);
  const [started, ended] = node.events(id).filter(({ kind }) => kind === "command_execution");
  expect(named("execute_tool execute")).toMatchObject([
    { ms: Date.parse(ended.ts) - Date.parse(started.ts) },
  ]);
});

test("runs end while the collector hangs, is down or refuses; that shows, and no span is lost", async () => {
  const collector = await startCollector();
  const node = scratchNode({ config: otelConfig(collector) });
  const startWith = (env) => node.start({ env: { OTEL_EXPORTER_OTLP_TIMEOUT: "200", ...env } });
  const stalledBy = (cause) =>
    until(async () => (await tracesOf(node)).stalled.find(({ error }) => error.includes(cause)), cause);

  collector.answer = () => "hang";
  await startWith({ OTEL_EXPORTER_OTLP_TIMEOUT: "3600000" });
  const id = await node.launch(node.agent(saysDone));
  const { end, events } = await node.ended(id);
  expect(end.outcome).toBe("settled");
  expect(await tracesOf(node)).toMatchObject({ lagEvents: BigInt(events.length) });
  await node.stop("SIGKILL");

  await startWith();
  await stalledBy("timed out");
  collector.answer = () => 503;
  await stalledBy("unavailable");
  collector.answer = () => 401;
  expect(await stalledBy("401")).toMatchObject({ sessionId: id, refused: true });
  expect(await findingOf(node)).toMatchObject({ status: "problem", detail: expect.stringContaining("401") });
  expect((await node.jaah(["service", "status"])).stdout).toMatch(/Traces.*behind.*\n.*401/s);
  const removal = await node.jaah(["rm", id]);
  expect(removal.stdout + removal.stderr).toContain("not all of its spans have been exported");
  await node.stop();

  await collector.stop();
  await startWith();
  await stalledBy("ECONNREFUSED");
  // It comes back with room for one span at a time, and drops one of them.
  const dropped = { partialSuccess: { rejectedSpans: "1", errorMessage: "too old" } };
  collector.answer = (spans) => (spans.length > 1 ? 413 : spans[0].name === "attempt" ? dropped : 200);
  collector.spans.length = 0;
  await collector.restart();
  expect((await collector.trace(id)).spans).toHaveLength(4);
  await expect.poll(() => tracesOf(node)).toMatchObject({ lagEvents: 0n, stalled: [], rejectedSpans: 1n });
  expect((await node.jaah(["rm", id])).code).toBe(0);
});

test("a span that is refused is dropped and counted, and holds up no other", async () => {
  const collector = await startCollector();
  collector.answer = (spans) => (spans.some(({ name }) => name.startsWith("invoke_agent")) ? 400 : 200);
  const node = await runningNode({ config: otelConfig(collector) });
  const id = await node.launch(node.agent(saysDone));

  expect((await collector.trace(id)).spans).toHaveLength(3);
  await expect.poll(() => tracesOf(node)).toMatchObject({ lagEvents: 0n, stalled: [], rejectedSpans: 1n });
  await until(() => node.service.output.stderr.includes('"first":"invoke_agent agent","status":400'));
});

test("a service starts though it cannot store traces.since, and stores it once it can", async () => {
  const collector = await startCollector();
  const node = await runningNode();
  await node.stop();
  const path = join(node.home, "traces.since");
  mkdirSync(`${path}.draft`);
  await node.start({ env: otelEnv(collector) });
  const startedByMs = Date.now();
  rmdirSync(`${path}.draft`);

  await collector.trace(await node.launch(node.agent(saysDone)));
  expect(Date.parse(readFileSync(path, "utf8").trim())).toBeLessThanOrEqual(startedByMs);
});

test("a service that is stopped first sends its last spans, though another session is stalled", async () => {
  const collector = await startCollector();
  const node = await runningNode({ config: otelConfig(collector) });
  collector.answer = () => 403;
  await node.ended(await node.launch(node.agent(saysDone)));
  await until(async () => (await tracesOf(node)).stalled[0]);
  const isStopping = () => node.service.output.stderr.includes('"stopping"');
  collector.answer = () => until(isStopping).then(() => 200);
  const id = await node.launch(node.agent(saysDone));
  await node.ended(id);
  await node.stop();

  expect(collector.of(id).map(({ name }) => name)).toContain("session");
});

test("a service that starts on demand takes the OTEL_ variables, and shows their secrets to nobody", async () => {
  const collector = await startCollector();
  const node = scratchNode();
  const env = {
    ...otelEnv(collector),
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=s3cret%20word",
    OTEL_SERVICE_NAME: "nightly",
  };
  expect(await findingOf(node)).toBeUndefined();
  expect(await findingOf(node, { env })).toMatchObject({
    status: "warning",
    detail: expect.stringContaining("restart"),
  });
  await node.jaah(["service", "restart"], { env: { ...env, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  expect((await tracesOf(node)).error).toBe("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json");
  await node.jaah(["service", "restart"], { env });

  const agent = node.agent({ prompt: (a) => a.say(JSON.stringify(process.env)) });
  const ran = await node.jaah(["run", "go", "--session", "s", "--", ...agent.argv], { env });
  expect((await collector.trace("s")).spans[0].resource["service.name"]).toBe("nightly");
  expect(collector.requests[0]).toMatchObject({ url: "/v1/traces", headers: { "x-key": "s3cret word" } });
  expect(ran.stdout).toContain("PATH");
  expect(ran.stdout).not.toContain("OTEL_");
  expect(spawnSync("grep", ["-rl", "s3cret", node.home]).status).toBe(1);
});

test("config.toml's collector gets the headers of its file, and none that are meant for another", async () => {
  const [collector, other] = [await startCollector(), await startCollector()];
  const node = scratchNode({ config: otelConfig(collector, 'headers_file = "otel.headers"') });
  const path = join(node.home, "otel.headers");
  writeFileSync(path, "\ufeff# Ours\r\nAuthorization: Bearer one\r\n");
  await node.start({ env: { ...otelEnv(other), OTEL_EXPORTER_OTLP_HEADERS: "x-key=theirs" } });
  await collector.trace(await node.launch(node.agent(saysDone)));

  expect(collector.requests[0].headers.authorization).toBe("Bearer one");
  expect(collector.requests[0].headers).not.toHaveProperty("x-key");
  expect(other.requests).toEqual([]);
  await node.stop();
  writeFileSync(path, "s3cret\n");
  expect((await node.spawn("jaahd").done).stderr).toBe(
    `jaahd: ${path}:1: expected a header, as in "Name: value"\n`,
  );
});

test("a session from before traces were on is left out and can be removed, but a resume sends it whole", async () => {
  const collector = await startCollector();
  const node = await runningNode();
  const agent = node.agent({
    ...saysDone,
    capabilities: { sessionCapabilities: { resume: {} } },
    "session/resume": () => ({}),
  });
  const [left, resumed] = [await node.launch(agent), await node.launch(agent)];
  await Promise.all([left, resumed].map(node.ended));
  await node.stop();
  await node.start({ env: otelEnv(collector) });

  await node.client.resumeSession({ sessionId: resumed });
  expect((await collector.trace(resumed, 2)).named("invoke_agent")).toHaveLength(2);
  expect((await node.jaah(["rm", left])).code).toBe(0);
  expect(collector.of(left)).toEqual([]);
});

test("an earlier time in traces.since sends the sessions that release 0.1.0 has stored", async () => {
  const collector = await startCollector();
  const node = scratchNode({ config: otelConfig(collector) });
  const ids = ["failed", "resumed", "settled"];
  cpSync(`${repository}fixtures/state-v1/format`, join(node.home, "format"));
  for (const id of ids)
    cpSync(`${repository}fixtures/state-v1/sessions/${id}`, join(node.home, "sessions", id), {
      recursive: true,
    });
  writeFileSync(join(node.home, "traces.since"), "2000-01-01\n");
  await node.start();

  for (const id of ids) {
    const events = node.events(id);
    const { spans, named } = await collector.trace(id, events.at(-1).attempt);
    expect(named("invoke_agent")).toHaveLength(events.filter(({ kind }) => kind === "turn_start").length);
    expectTokensOfLog(spans, events);
  }
});
