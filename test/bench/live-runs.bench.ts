import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchNode } from "../support/node.js";
import { jsonLines, memoryMb } from "../support/processes.js";
import { benchAgent, median, quantile, report, scaled } from "./measure.js";

const samples = scaled(1000);
const many = scaled(100);
const most = scaled(500);
const node = scratchNode({ config: "max_runs = 512\n", onEnd: afterAll });
const ids = [];

beforeAll(() => node.start());

async function growTo(count) {
  while (ids.length < count) {
    const wave = Array.from({ length: Math.min(10, count - ids.length) }, () =>
      node.launch(benchAgent, { prompt: "hold" }),
    );
    for (const id of await Promise.all(wave)) ids.push((await node.inState(id, "running")).session_id);
  }
}

const isMark = ({ kind, status }) => kind === "tool_call" && status === "completed";

/** Steers the runs in turn, each call after the last one's outcome. The agents time the arrival. */
async function steerMs() {
  const from = ids.map((id) => node.events(id).length);
  for (let index = 0; index < samples; index++)
    expect(await node.steer(ids[index % ids.length], `${process.hrtime.bigint()}`)).toBe("injected");
  const marks = ids.flatMap((id, index) => node.events(id).slice(from[index]).filter(isMark));
  expect(marks).toHaveLength(samples);
  return marks.map(({ data }) => Number(data.title) / 1e6);
}

function reportLatency(what, values, most) {
  report(`${what}: median`, median(values), "ms");
  report(`${what}: p99`, quantile(values, 0.99), "ms", most);
}

test(`steering among ${many} live runs`, async () => {
  await growTo(many);
  reportLatency(`steer among ${many} runs`, await steerMs(), 25);

  const flood = await node.launch(benchAgent, { prompt: "tools 100000000" });
  await node.inState(flood, "running");
  reportLatency("steer while another run floods", await steerMs(), 100);
  expect((await node.session(flood)).state).toBe("running");
  await node.close(flood);
  await node.inState(flood, "ended");
});

test(`an update on its way to a watcher, among ${many} live runs`, async () => {
  await growTo(many);
  const sessionId = await node.launch(benchAgent, { prompt: `ticks ${samples}` });
  const delays = [];
  for await (const { lines } of node.client.watchEvents({ sessionId, follow: true, verbatim: true })) {
    const now = process.hrtime.bigint();
    for (const { data } of lines.map((line) => JSON.parse(line)).filter(isMark))
      delays.push(Number(now - BigInt(data.title)) / 1e6);
  }
  expect(delays).toHaveLength(samples);
  reportLatency("update to watcher, synced", delays, 50);
});

test(`${most} live runs`, async () => {
  await growTo(most);
  const service = await node.client.getStatus({});
  reportLatency(`steer among ${most} runs`, await steerMs(), 25);
  report(`${most} live runs: the service's peak RSS`, memoryMb(service.pid, "VmHWM"), "MB", 250);

  const ticksOf = () =>
    readFileSync(`/proc/${service.pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  const [before, after] = [ticksOf(), await sleep(10_000).then(ticksOf)].map(
    ([user, system]) => Number(user) + Number(system),
  );
  report(`${most} live runs: the idle service's share of a core`, (after - before) / 10, "%");
  const log = jsonLines(readFileSync(join(node.home, "jaahd.log"), "utf8"));
  report(`${most} live runs: warnings and errors`, log.filter(({ level }) => level !== "info").length, "", 0);
});
