import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { LandingStatus } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { streams } from "../../../services/shared/fleet/names.js";
import { fleetNode, operator } from "../../fleet/fleet.js";
import { natsServer, noNats } from "../../fleet/nats.js";
import { project } from "../../landing/project.js";
import { certify, tlsConfig } from "../../support/certificates.js";
import { reasonFor, scratchNode } from "../../support/node.js";
import { lacks } from "../../support/tools.js";
import { lacksRelease, programsOf, releasedPackage } from "../../upgrade/released.js";
import { consoleOf, flooding, openConsole, readBackwards } from "./console.js";

function untilTestEnds(web) {
  onTestFinished(() => web.stop());
  return web;
}

test.skipIf(lacks("openssl"))(
  "with --server it serves that node, and refuses a stranger's certificate at once",
  async () => {
    const node = scratchNode({ config: tlsConfig });
    const ca = certify(node.home, "ca").cert;
    certify(node.home, "node", "ca");
    await node.start();
    const server = `https://${(await node.client.getStatus({})).tlsAddress}`;
    const flagsOf = ({ cert, key }) => ["--server", server, "--ca", ca, "--cert", cert, "--key", key];
    expect(await node.jaah(["web", ...flagsOf(certify(node.home, "stranger"))])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(`cannot reach ${server}`),
    });

    const web = untilTestEnds(await openConsole(node, flagsOf(certify(node.home, "alice", "ca"))));

    expect((await web.console.getConsole({})).server).toBe(server);
    const { session } = await web.console.startRun({ launch: { argv: node.agent().argv, prompt: "go" } });
    expect(session.startedBy).toBe("tls:alice");
  },
);

test.skipIf(noNats)(
  "with --fleet it lists nodes, starts, finds and lands a run, and reads what NATS has of a log",
  async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a");
    const desk = operator(nats);
    const repo = project(node);
    const web = untilTestEnds(
      await consoleOf(desk.spawn(["web", "--format", "json", "--port", "0"], { cwd: repo.dir })),
    );
    expect((await web.console.listNodes({})).nodes).toMatchObject([{ name: "a", reachable: true }]);

    const launch = { sessionId: "long", argv: desk.agent(flooding).argv, prompt: "900" };
    await web.console.startRun({ launch });
    await desk.inState("long", "ended");
    expect((await readBackwards(web.operator, "long", 500)) === node.log("long")).toBe(true);

    await desk.board.link.use(({ manager }) => manager.streams.purge(streams.events, { keep: 150 }));
    const { events, nextBeforeSeq } = await web.operator.readEvents({ sessionId: "long", pageSize: 1000 });
    expect(events).toHaveLength(150);
    expect(await reasonFor(web.operator.readEvents({ sessionId: "long", beforeSeq: nextBeforeSeq }))).toBe(
      "EVENTS_EXPIRED",
    );

    const work = { sessionId: "work", argv: repo.agent.argv, prompt: "touch parser", createWorktree: true };
    await web.console.startRun({ launch: work });
    await desk.inState("work", "ended");
    expect((await web.operator.searchSessions({ words: "Parser" })).hits).toMatchObject([
      { session: { sessionId: "work" } },
    ]);
    expect((await web.console.landRun({ sessionId: "work" })).status).toBe(LandingStatus.LANDED);
    expect(repo.sh("ls parser")).toBe("parser");
  },
);

test.skipIf(lacksRelease())(
  "on a service of release 0.1.0 it reads backwards too, and refuses what that would ignore",
  async () => {
    const node = scratchNode();
    await programsOf(await releasedPackage(), node).start();
    const web = untilTestEnds(await openConsole(node));
    const launch = { sessionId: "old", argv: node.agent(flooding).argv, prompt: "300" };
    await expect(web.console.startRun({ launch: { ...launch, verify: ["true"] } })).rejects.toThrow(
      "the service is release 0.1.0",
    );

    await web.console.startRun({ launch });

    await node.ended("old");
    expect((await readBackwards(web.operator, "old", 250)) === readFileSync(node.pathOf("old"), "utf8")).toBe(
      true,
    );
    await expect(web.console.landRun({ sessionId: "old" })).rejects.toThrow("the service is release 0.1.0");
  },
);
