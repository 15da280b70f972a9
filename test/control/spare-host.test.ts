import { appendFileSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { scratchNode } from "../support/node.js";
import {
  copyBuild,
  isRunning,
  jsonLines,
  kill,
  processesIn,
  repository,
  start,
  until,
} from "../support/processes.js";

const sparesOf = (node) => processesIn(node.root).filter(({ command }) => command.includes(" --spare "));
const spareOf = async (node) => (await until(() => sparesOf(node)[0], "a spare host")).pid;

/** Runs an agent to a good end, and gives its host's pid. */
async function hostOfRun(node, request = {}) {
  const id = await node.launch(node.agent({ prompt: (a) => a.say("Done.") }), {}, request);
  expect((await node.ended(id)).end).toMatchObject({ cause: "turn_complete" });
  const records = jsonLines(readFileSync(node.pathOf(id, "records.jsonl"), "utf8"));
  return records.find((record) => record.attempt_started).attempt_started.host.pid;
}

async function nodeAfterTwoRuns({ config, ...options } = {}) {
  const node = scratchNode({ config });
  const service = await node.start(options);
  await Promise.all([hostOfRun(node), hostOfRun(node)]);
  return { node, service };
}

test("the third run gets the spare, which shows its session, writes its log, and outlives the service", async () => {
  const { node } = await nodeAfterTwoRuns();
  const spare = await spareOf(node);
  const agent = node.agent({ prompt: (a) => a.gate("go").then(() => a.say("Done.")) });

  const id = await node.launch(agent);
  await node.event(id, "turn_start");

  expect((await node.session(id)).host_pid).toBe(spare);
  expect(readFileSync(`/proc/${spare}/cmdline`, "utf8")).toContain(`jaah-acp-host.js --attach ${id} `);
  const next = await spareOf(node);
  await node.stop("SIGKILL");
  await until(() => !isRunning(next), "the next spare to leave with the service");
  agent.release("go");
  await until(() => readFileSync(node.pathOf(id, "host.log"), "utf8").includes("EventsAppend"));
  await node.start();
  expect((await node.ended(id)).end).toMatchObject({ cause: "turn_complete" });
});

test("a run gets a new host if it has other variables, or the spare has died or lost its log", async () => {
  const { node } = await nodeAfterTwoRuns();
  const first = await spareOf(node);
  expect(await hostOfRun(node, { callerEnv: { ...node.env, TZ: "Asia/Tokyo" } })).not.toBe(first);

  kill(first);
  await until(() => !isRunning(first));
  expect(await Promise.all([hostOfRun(node), hostOfRun(node)])).not.toContain(first);

  const second = await spareOf(node);
  rmSync(join(node.home, "spare-host.log"));
  expect(await hostOfRun(node)).not.toBe(second);
  await until(() => !isRunning(second), "the useless spare to leave");
});

test("a spare that was stopped still does its run", async () => {
  const { node } = await nodeAfterTwoRuns();
  const spare = await spareOf(node);
  kill(spare, "SIGSTOP");
  expect(await hostOfRun(node)).toBe(spare);
});

test("a spare from before an upgrade gets no run", async () => {
  const node = scratchNode();
  const dist = join(node.root, "dist");
  copyBuild(`${repository}dist`, dist);
  symlinkSync(`${repository}node_modules`, join(node.root, "node_modules"));
  start([process.execPath, join(dist, "jaahd.js")], { env: node.env });
  await Promise.all([hostOfRun(node), hostOfRun(node)]);
  const spare = await spareOf(node);

  appendFileSync(join(dist, "jaah-acp-host.bundle.js"), "\n");

  expect(await hostOfRun(node)).not.toBe(spare);
  await until(() => !isRunning(spare), "the old spare to leave");
});

test("a spare that gets no run leaves", async () => {
  const { node, service } = await nodeAfterTwoRuns({ fakeClock: true });
  const spare = await spareOf(node);
  await service.advance(limits.spareHostIdleMs);
  await until(() => !isRunning(spare), "the spare to leave");
  expect(sparesOf(node)).toEqual([]);
});

test("one run starts no spare, and with spare_host = false none does", async () => {
  const single = scratchNode();
  const service = await single.start({ fakeClock: true });
  await hostOfRun(single);
  const off = await nodeAfterTwoRuns({ config: "spare_host = false\n", fakeClock: true });

  for (const { advance } of [service, off.service]) await advance(limits.spareHostAfterStartMs);

  expect([...sparesOf(single), ...sparesOf(off.node)]).toEqual([]);
});
