import { expect, test } from "vitest";
import { fleetNode, operator } from "./fleet.js";
import { natsServer, noNats } from "./nats.js";

const spending = {
  prompt: (a) =>
    a.update({ sessionUpdate: "plan", entries: [], _meta: { "jaah.ai": { usage: { input_tokens: 100 } } } }),
};

test.skipIf(noNats)("search and usage cover all nodes, and say what they leave out", async () => {
  const nats = await natsServer();
  await Promise.all(["a", "b"].map((name) => fleetNode(nats, name)));
  const desk = operator(nats);
  for (const node of ["a", "b"]) {
    const launch = {
      session_id: `on-${node}`,
      prompt: `Fix part ${node}${node}`,
      labels: { team: "red" },
      node_labels: { node },
    };
    await desk.inState(await desk.launch(desk.agent(spending), launch), "ended");
  }

  expect(await desk.json(["search", "fix", "bb"])).toMatchObject([
    { session: { session_id: "on-b", node: "b" } },
  ]);
  expect(await desk.jaah(["search", "fix"])).toMatchObject({
    stdout: expect.stringMatching(/^SESSION.*\non-b .*\non-a .*\n$/),
    stderr: expect.stringContaining("by id, title, summary and labels"),
  });
  expect(await desk.json(["usage", "--by", "label:team"])).toMatchObject([
    { key: "red", usage: { input_tokens: 200 } },
  ]);
});
