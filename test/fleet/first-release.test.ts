import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { streams } from "../../services/shared/fleet/names.js";
import { scratchNode } from "../support/node.js";
import { jsonLines, until } from "../support/processes.js";
import { lacksRelease, programsOf, releasedPackage } from "../upgrade/released.js";
import { echoing, fleetStatus, nodeConfig, operator } from "./fleet.js";
import { natsServer, noNats } from "./nats.js";

test.skipIf(noNats || lacksRelease())(
  "a fleet that release 0.1.0 made goes on with an upgraded node, an old node and an old client",
  async () => {
    const [nats, released] = await Promise.all([natsServer(), releasedPackage()]);
    const [upgraded, old] = ["upgraded", "old"].map((name) =>
      scratchNode({ config: nodeConfig(nats, name) }),
    );
    const joined = (node) => until(async () => (await fleetStatus(node)).error === undefined);
    for (const node of [upgraded, old])
      await programsOf(released, node)
        .start()
        .then(() => joined(node));
    const desk = operator(nats);
    const oldJaah = (...args) => programsOf(released, desk).jaah(["--fleet", ...args]);
    const consumer = async (name) =>
      (await desk.board.link.use(({ manager }) => manager.consumers.info(streams.calls, name))).config;
    const agent = desk.agent(echoing);
    await desk.launch(agent, {
      session_id: "s",
      supervision: "interactive",
      node_labels: { node: "upgraded" },
    });
    await desk.inState("s", "idle");
    expect(await consumer("upgraded")).toMatchObject({ max_ack_pending: 1 });

    await upgraded.stop("SIGKILL");
    await desk.storeSteer("upgraded", "s", "before");
    await upgraded.start();
    await joined(upgraded);
    expect(await oldJaah("steer", "s", "after")).toMatchObject({ code: 0 });
    await expect.poll(agent.prompts).toEqual(["go", "before", "after"]);
    expect(await oldJaah("close", "s")).toMatchObject({ code: 0 });
    const { events } = await upgraded.ended("s");
    expect(jsonLines((await oldJaah("events", "s", "--format", "json")).stdout)).toEqual(events);
    expect(await consumer("upgraded")).toMatchObject({ max_ack_pending: 1000, inactive_threshold: 120e9 });
    expect((await desk.stream(streams.events)).config.max_bytes).toBeLessThanOrEqual(limits.fleetEventBytes);
    expect((await desk.stream(streams.events)).config.max_bytes).toBeGreaterThan(0);

    await old.stop();
    await programsOf(released, old).start();
    await joined(old);
    const id = await desk.launch(desk.agent(echoing), { node_labels: { node: "old" } });
    expect(await desk.inState(id, "ended")).toMatchObject({ node: "old", outcome: "settled" });
    expect(await consumer("old")).toMatchObject({ max_ack_pending: 1 });
  },
);
