import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { asking, nodeConfig } from "../fleet/fleet.js";
import { natsServer, noNats } from "../fleet/nats.js";
import { config, hourMs, inMs, limit, meteredAgent, withAccounts } from "../limits/limited-agent.js";
import { runningNode } from "../support/node.js";
import { repository } from "../support/processes.js";
import { lacks } from "../support/tools.js";

const metricsConfig = '[metrics]\nlisten = "127.0.0.1:0"\n';
const node = await runningNode({ config: `${config}\n${metricsConfig}`, onEnd: afterAll });

async function scrape(from = node) {
  return (await fetch(`http://${(await from.client.getStatus({})).metricsAddress}/metrics`)).text();
}

async function figures(from) {
  const samples = (await scrape(from)).matchAll(/^(jaah_\S+) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

test("open questions are counted, with the age of the oldest", async () => {
  const id = await node.launch(node.agent(asking));
  const { requestId } = await node.request(id);
  const askedAtMs = Date.parse((await node.event(id, "user_input_request")).ts);
  await expect.poll(async () => (await figures()).jaah_question_oldest_age_seconds).toBeGreaterThan(0.2);
  const open = await figures();
  expect(open.jaah_questions_open).toBe(1);
  expect(open.jaah_question_oldest_age_seconds).toBeLessThanOrEqual((Date.now() - askedAtMs) / 1000);

  await node.answer(requestId, { db: "sqlite" });
  await node.ended(id);
  expect(await figures()).toMatchObject({ jaah_questions_open: 0, jaah_question_oldest_age_seconds: 0 });
});

test("tokens, cost and limited accounts are counted", async () => {
  expect(await figures()).toMatchObject({ 'jaah_tokens_total{type="input"}': 0, jaah_accounts_limited: 0 });
  const usage = { input_tokens: 100, output_tokens: 20, cache_read_tokens: 3 };
  const cost = { amount: 0.25, currency: "USD" };
  const updates = [
    { sessionUpdate: "usage_update", used: 5, size: 9, cost, _meta: { "jaah.ai": { usage } } },
  ];
  const agent = meteredAgent(node, [{ ...limit({ resetsAt: inMs(hourMs) }), updates }, {}]);
  await node.ended(await node.launch(agent, await withAccounts(node, "first", "second")));
  expect(await figures()).toMatchObject({
    'jaah_tokens_total{type="input"}': 100,
    'jaah_tokens_total{type="output"}': 20,
    'jaah_tokens_total{type="cache_read"}': 3,
    'jaah_cost_usd_total{source="reported"}': 0.25,
    jaah_accounts_limited: 1,
    'jaah_attempts_ended_total{outcome="failed",cause="host_lost"}': 0,
    jaah_fleet_out: 0,
  });
});

test.skipIf(lacks("promtool"))(
  "promtool faults only three names of prom-client's, which 0.1.0 had",
  async () => {
    const scraped = await scrape();
    const options = { encoding: "utf8", env: { PATH: process.env.PATH } };
    const check = (input) => spawnSync("promtool", ["check", "metrics"], { ...options, input });
    const released = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);
    expect(check(scraped).stderr.match(/^\w+/gm)).toEqual(released);
    const others = scraped.split("\n").filter((line) => !released.some((name) => line.includes(name)));
    expect(check(others.join("\n"))).toMatchObject({ status: 0, stderr: "" });
  },
);

test("the page has each metric", async () => {
  const names = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))].sort();
  const page = readFileSync(`${repository}docs/monitoring.md`, "utf8");
  expect(names(page, /`(jaah_\w+)`/g)).toEqual(names(await scrape(), /^# TYPE (jaah_\w+)/gm));
});

test.skipIf(noNats)("a node is out of its fleet while NATS is down", async () => {
  const nats = await natsServer();
  const member = await runningNode({ config: nodeConfig(nats, "a", { heartbeat: "300ms" }) + metricsConfig });
  await expect.poll(() => figures(member)).toMatchObject({ jaah_fleet_out: 0 });
  await nats.kill();
  await expect.poll(() => figures(member)).toMatchObject({ jaah_fleet_out: 1 });
});
