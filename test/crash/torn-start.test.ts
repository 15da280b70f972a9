import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runningNode } from "../support/node.js";
import { saysDone } from "../support/scripted-agent.js";

test("an id whose folder has only a torn record, and no marker, can be validated and started", async () => {
  const node = await runningNode();
  mkdirSync(node.pathOf("torn", ""), { recursive: true });
  writeFileSync(node.pathOf("torn", "records.jsonl"), '{"v":2,"created":{"lau');
  const agent = node.agent(saysDone);

  await node.launch(agent, { session_id: "torn" }, { validateOnly: true });
  await node.launch(agent, { session_id: "torn" });

  expect((await node.ended("torn")).end).toMatchObject({ cause: "turn_complete" });
});
