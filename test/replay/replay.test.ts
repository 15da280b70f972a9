import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { profileFor } from "../../services/shared/agents/registry.js";
import { kitOf } from "../agents/kit.js";
import { controlPlane } from "../support/control-plane.js";
import { runningNode } from "../support/node.js";
import { repository } from "../support/processes.js";
import { realAgents } from "../support/real-agent.js";
import { checkShape, checkTokens, fixture, framesIn, replay } from "./replaying.js";

const plane = await controlPlane({ onEnd: afterAll });
const node = await runningNode({ config: plane.config, onEnd: afterAll });

const kits = Object.fromEntries(
  await Promise.all(realAgents.map(async (agent) => [agent, await kitOf(agent)])),
);
const failures = realAgents.flatMap((agent) =>
  Object.entries(kits[agent].failures ?? {}).map(([name, { error }]) => [agent, name, error]),
);

const attend = async (id) => {
  await node.event(id, "turn_start");
  await node.steer(id, "Mind the gap");
  const { requestId, questions } = await node.request(id);
  await node.answer(requestId, { [questions[0].id]: "Teal" });
};
const launches = {
  turn: { ask_before: ["publish"], publish_controls: true },
  attended: { attend },
  "usage-limit": { env: { TZ: "UTC" } },
};

/** Each recording is played once, whichever test asks first. */
const replays = new Map();
function replayOf(agent, name) {
  const path = fixture(`${agent}/${name}.jsonl`);
  const launch = name === "turn" && profileFor(agent).neverAsks ? {} : launches[name];
  if (!replays.has(path)) replays.set(path, replay({ node, plane }, agent, path, launch));
  return replays.get(path);
}

test.each(realAgents)("a turn of %s tells the same story as any other agent's", async (agent) => {
  const { dataOf, events } = await replayOf(agent, "turn");
  const has = (what) => !kits[agent].framesLack?.includes(what);
  const mode = profileFor(agent).neverAsks ? "full-access" : "ask";

  expect(dataOf("session_start")).toMatchObject([{ mode, capabilities: { resume: true } }]);
  expect(dataOf("reasoning")).toMatchObject([{ text: expect.stringContaining("A command comes first.") }]);
  expect(dataOf("assistant_message")).toMatchObject([
    { text: "I will look around." },
    { text: "The note is new." },
  ]);
  expect(dataOf("command_execution")).toMatchObject([
    { command: "echo hello", output: has("output") ? expect.stringMatching(/^hello\n?$/) : null },
  ]);
  expect(dataOf("tool_call")).toMatchObject([{ tool_kind: "read", paths: ["/srv/work/notes.txt"] }]);
  const diff = { old_text: expect.stringContaining("old"), new_text: expect.stringContaining("new") };
  expect(dataOf("file_change")).toMatchObject([
    { paths: ["/srv/work/notes.txt"], diffs: has("diff") ? [diff] : [] },
  ]);
  expect(dataOf("approval_request").slice(0, 1)).toMatchObject(
    has("approval") ? [{ decision: "accept", decided_by: "policy:full-access" }] : [],
  );
  expect(events.filter(({ status }) => status === "failed" || status === "declined")).toEqual([]);
  expect(dataOf("session_end")).toMatchObject([{ outcome: "settled", cause: "turn_complete" }]);
});

test.each(realAgents)("the totals of a turn of %s are those of its recording", async (agent) => {
  const { id, events } = await replayOf(agent, "turn");

  checkTokens(events, agent);
  const costs = framesIn(fixture(`${agent}/turn.jsonl`)).flatMap(
    ({ frame }) => frame.params?.update?.cost ?? [],
  );
  const { usage } = await node.session(id);
  checkTokens([{ kind: "usage", data: usage ?? {} }], agent);
  expect(usage?.reported_cost_usd ?? null).toEqual(
    costs.length > 0 ? expect.closeTo(costs.at(-1).amount, 8) : null,
  );
});

test.each(realAgents)("the profile of %s says of images and MCP what the agent declares", (agent) => {
  const { promptCapabilities, mcpCapabilities } = framesIn(fixture(`${agent}/turn.jsonl`)).find(
    ({ frame }) => frame.result,
  ).frame.result.agentCapabilities;
  const declared = {
    images: promptCapabilities?.image,
    httpMcp: mcpCapabilities?.http,
    sseMcp: mcpCapabilities?.sse,
  };
  expect(profileFor(agent).takes ?? []).toEqual(Object.keys(declared).filter((name) => declared[name]));
});

test("a stream that drops its usage fails the check of the totals", async () => {
  const path = join(node.root, "no-usage.jsonl");
  const withoutUsage = (key, value) => (key === "usage" || key === "quota" ? undefined : value);
  const lines = framesIn(fixture("codex/turn.jsonl")).map(
    (line) => `${JSON.stringify(line, withoutUsage)}\n`,
  );
  writeFileSync(path, lines.join(""));

  const { events, dataOf } = await replay({ node, plane }, "codex", path, launches.turn);

  expect(dataOf("session_end")).toMatchObject([{ outcome: "settled" }]);
  expect(() => checkTokens(events, "codex")).toThrow("the token totals");
});

test.each(["claude", "codex"])("%s is steered, plans, delegates, asks and gets its answer", async (agent) => {
  const { dataOf, finished } = await replayOf(agent, "attended");

  expect(dataOf("user_message")).toMatchObject([{ text: "Mind the gap" }]);
  expect(dataOf("plan").at(-1).entries).toMatchObject([{ content: "Pick a colour", status: "pending" }]);
  const [{ subagent_id }] = finished("subagent");
  expect(finished("command_execution").at(-1)).toMatchObject({
    subagent_id,
    data: { command: "echo child" },
  });
  expect(dataOf("user_input_request")).toMatchObject([{ origin: "elicitation", decision: "accept" }]);
  expect(finished("assistant_message").at(-1)).toMatchObject({
    subagent_id: null,
    data: { text: "Teal it is." },
  });
  expect(dataOf("session_end")).toMatchObject([{ outcome: "settled" }]);
});

test.each(failures)("%s with a %s ends with the error %o", async (agent, name, error) => {
  const { dataOf, finished } = await replayOf(agent, name);
  const isLimit = error.class === "usage_limit";

  expect(dataOf("error")).toMatchObject([{ ...error, ...(!isLimit && { resets_at: null }) }]);
  expect(finished("turn_end")).toMatchObject([{ status: "failed" }]);
  expect(finished("assistant_message").filter(({ status }) => status === "completed")).toEqual([]);
  expect(dataOf("session_end")).toMatchObject([
    isLimit ? { outcome: "limited", cause: "usage_limit" } : { outcome: "failed", cause: "agent_error" },
  ]);
});

/** The reset that each recording names. Codex's is a time of day, in the zone of the run. */
const resets = {
  gemini: ({ ts, data }) => expect(Date.parse(data.resets_at) - Date.parse(ts)).toBeCloseTo(7_200_000, -4),
  claude: ({ data }, text) => expect(text).toContain(`"resetsAt":${Date.parse(data.resets_at) / 1000},`),
  codex: ({ data }, text) => {
    const time = new Date(data.resets_at).toLocaleTimeString("en-US", {
      timeStyle: "short",
      timeZone: "UTC",
    });
    expect(text).toContain(time.replace(/\s/, " "));
  },
  opencode: ({ data }) => expect(data.resets_at).toBe("2099-03-01T08:00:00.000Z"),
};

test.each(Object.keys(resets))(
  "a usage limit of %s ends as limited, with the reset that it names",
  async (agent) => {
    const { dataOf, finished } = await replayOf(agent, "usage-limit");

    expect(dataOf("error")).toMatchObject([{ class: "usage_limit" }]);
    expect(finished("rate_limit")).toHaveLength(1);
    resets[agent](finished("rate_limit")[0], JSON.stringify(framesIn(fixture(`${agent}/usage-limit.jsonl`))));
    expect(dataOf("session_end")).toMatchObject([{ outcome: "limited", cause: "usage_limit" }]);
  },
);

test("every kind of event comes from at least two agents, in one shape", async () => {
  const events = [];
  for (const agent of realAgents) {
    const recordings = readdirSync(fixture(agent)).filter((name) => name.endsWith(".jsonl"));
    for (const name of recordings) events.push(...(await replayOf(agent, name.split(".")[0])).events);
  }

  checkShape(events);
  // No agent gives an `unknown_kind`: the service writes it for a host that is newer than itself.
  // Nor a `check` or a `network`, which are the host's own.
  const notFromAgents = ["unknown_kind.jsonl", "check.jsonl", "network.jsonl"];
  const goldens = readdirSync(`${repository}fixtures/events`).filter((name) => !notFromAgents.includes(name));
  for (const name of goldens) {
    const agents = new Set(
      events.filter(({ kind }) => name === `${kind}.jsonl`).map(({ provider }) => provider),
    );
    expect(agents.size, `agents with ${name}`).toBeGreaterThanOrEqual(2);
  }
});

test("a line with a key too few, or a value of another type, fails the check of the shape", async () => {
  const [usage] = (await replayOf("gemini", "turn")).finished("usage");
  const { source: _, ...fewer } = usage.data;

  expect(() => checkShape([{ ...usage, data: fewer }])).toThrow("the keys of usage.data");
  expect(() => checkShape([{ ...usage, seq: "7" }])).toThrow("the type of usage.seq");
});
