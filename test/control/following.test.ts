import { expect, test } from "vitest";
import { runningNode } from "../support/node.js";

test("a follower gets the log's own lines, with their kinds once it has caught up", async () => {
  const node = await runningNode();
  const agent = node.agent({ prompt: (a) => a.gate("go").then(() => a.say("Done.")) });
  const sessionId = await node.launch(agent);
  await node.event(sessionId, "turn_start");

  const batches = [];
  for await (const { lines, kinds } of node.client.watchEvents({ sessionId, follow: true, verbatim: true })) {
    if (lines.length === 0) continue;
    if (batches.length === 0) agent.release("go");
    batches.push({ events: lines.map((line) => JSON.parse(line)), kinds });
  }

  expect(batches.flatMap(({ events }) => events)).toEqual(node.events(sessionId));
  expect(batches[0].kinds).toEqual([]);
  for (const { events, kinds } of batches.slice(1))
    expect(kinds).toEqual([...new Set(events.map(({ kind }) => kind))]);
});
