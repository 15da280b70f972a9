import { expect, test } from "vitest";
import { fleetNode, operator } from "../fleet/fleet.js";
import { natsServer, noNats } from "../fleet/nats.js";
import { saysDone } from "../support/scripted-agent.js";
import { otelConfig, startCollector } from "./collector.js";

test.skipIf(noNats)(
  "TRACEPARENT crosses the fleet, and a launch with another one is still a repeat",
  async () => {
    const [nats, collector] = [await natsServer(), await startCollector()];
    await fleetNode(nats, "a", { more: otelConfig(collector) });
    const desk = operator(nats);
    const { argv } = desk.agent(saysDone);
    for (const digit of ["a", "b"]) {
      const env = { TRACEPARENT: `00-${digit.repeat(32)}-${digit.repeat(16)}-01` };
      const ran = await desk.jaah(["run", "go", "--session", "s", "--cwd", desk.work, "--", ...argv], {
        env,
      });
      expect(ran.code, ran.stderr).toBe(0);
    }

    const parent = { traceId: "a".repeat(32), parentSpanId: "a".repeat(16) };
    expect((await collector.trace("s")).named("session")).toMatchObject([parent]);
  },
);
