// Limits in the server's configuration stand for the defaults of later versions, such as 2.15's 1,000 consumers a stream.
import { readFileSync } from "node:fs";
import { connect } from "@nats-io/transport-node";
import { describe, expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { buckets, nanosOf, streamOfBucket, streams, subjectOf } from "../../services/shared/fleet/names.js";
import { reasonFor, scratchNode } from "../support/node.js";
import { repository, until } from "../support/processes.js";
import { echoing, fleetNode, fleetStatus, nodeConfig, operator } from "./fleet.js";
import { natsServer, noNats } from "./nats.js";

const MiB = 1024 * 1024;

const accountWith = (jetStream) =>
  `accounts { FLEET { jetstream { ${jetStream} }, users: [{ user: u, password: p }] } }\nno_auth_user: u`;

/** It says 6 MB, some of it in events that travel in parts. */
const flooding = {
  prompt: (a) => {
    for (let n = 0; n < 300; n++) {
      const rawInput = { text: `${n} `.repeat(n % 100 === 0 ? 50_000 : 5000) };
      a.update({
        sessionUpdate: "tool_call",
        toolCallId: `t${n}`,
        title: "t",
        status: "completed",
        rawInput,
      });
    }
  },
};

describe.skipIf(noNats)("a server with limits", () => {
  test("that has no consumer for a node shows it as unreachable, until those of gone nodes have expired", async () => {
    const nats = await natsServer({ config: accountWith("max_consumers: 2") });
    const node = await fleetNode(nats, "a", { heartbeat: "100ms" });
    const desk = operator(nats);
    const manage = (work) => desk.board.link.use(({ manager }) => work(manager.consumers));
    const names = async () => (await manage((all) => all.list(streams.calls).next())).map(({ name }) => name);
    const agent = node.agent(echoing);
    const id = await node.launch(agent, { session_id: "idle", supervision: "interactive" });
    await node.inState(id, "idle");

    await node.stop("SIGKILL");
    await desk.storeSteer("a", id, "kept");
    await expect.poll(names).toEqual([]);

    for (const name of ["gone", "away"]) {
      const config = { durable_name: name, filter_subject: `jaah.v1.calls.${name}`, ack_policy: "explicit" };
      await manage((all) => all.add(streams.calls, { ...config, inactive_threshold: nanosOf(3_600_000) }));
    }
    node.service = await node.start();
    const refused = /it cannot take calls: .*maximum consumers limit reached/;
    await expect.poll(() => fleetStatus(node)).toMatchObject({ error: expect.stringMatching(refused) });
    expect(await desk.jaah(["nodes"])).toMatchObject({
      stdout: expect.stringMatching(/^a +unreachable /m),
      stderr: expect.stringMatching(refused),
    });
    const queued = await desk.launch(desk.agent(echoing));
    expect(await desk.session(queued)).toMatchObject({ state: "queued", node: null });

    // As release 0.1.0 left them.
    await manage((all) => all.update(streams.calls, "gone", { inactive_threshold: 0 }));
    await expect.poll(agent.prompts).toEqual(["go", "kept"]);
    expect((await names()).sort()).toEqual(["a", "away"]);
    await node.ended(queued);
    expect((await fleetStatus(node)).error).toBeUndefined();
  });

  test.each([
    ["whose store is small", `max_payload: 64KB\njetstream { max_file_store: 4MB }`],
    ["whose account requires max_bytes", accountWith("max_file: 4MB, max_bytes_required: true")],
  ])("%s takes heartbeats and a close through a flood of events", async (_, config) => {
    const nats = await natsServer({ config });
    const node = await fleetNode(nats, "a");
    const desk = operator(nats);
    const id = await desk.launch(node.agent(flooding), { supervision: "interactive" });
    await node.event(id, "turn_end");
    await expect.poll(() => fleetStatus(node)).toMatchObject({ lagEvents: 0n, stalled: [] });
    expect(node.log(id).length).toBeGreaterThan(4 * MiB);

    expect(await desk.jaah(["close", id])).toMatchObject({ code: 0 });
    const { last_seq } = await desk.inState(id, "ended");
    expect(await desk.log(id, { afterSeq: BigInt(last_seq - 1) })).toContain('"kind":"session_end"');
    expect(await reasonFor(desk.log(id))).toBe("EVENTS_EXPIRED");
    expect((await desk.stream(streams.events)).config.max_bytes).toBe(MiB);
    expect(node.service.output.stderr).not.toContain("out of the fleet");
  });

  test.each([
    ["server", "jetstream { max_file_store: 1MB }"],
    ["account", accountWith("max_file: 1MB")],
  ])("whose %s is full gives LIMIT_EXCEEDED, and the fleet goes on once there is room", async (_, config) => {
    const nats = await natsServer({ config });
    const node = await fleetNode(nats, "a", { heartbeat: "300ms" });
    const desk = operator(nats);
    const { link } = desk.board;
    await link.use(({ manager }) => manager.streams.add({ name: "OTHER", subjects: ["other"] }));
    const isRefused = (bytes) =>
      link.use(({ js }) => js.publish("other", Buffer.alloc(bytes))).then(() => false, Boolean);
    for (const bytes of [100_000, 5000, 100, 1]) while (!(await isRefused(bytes)));

    expect(await desk.jaah(["run", "go", "--", ...desk.agent().argv])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/store is full.*\[LIMIT_EXCEEDED\]/),
    });
    await link.use(({ manager }) => manager.streams.delete("OTHER"));
    await expect.poll(async () => (await fleetStatus(node)).error).toBeUndefined();
    expect(await desk.inState(await desk.launch(desk.agent()), "ended")).toMatchObject({ node: "a" });
  });

  test("that has no consumer for a reader makes it say so, and a command that ends leaves none", async () => {
    const nats = await natsServer({ config: accountWith("max_consumers: 2") });
    const node = await fleetNode(nats, "a");
    const desk = operator(nats);
    const id = await node.launch(node.agent(echoing), { supervision: "interactive" });
    await desk.inState(id, "idle");
    const add = (durable_name) =>
      desk.board.link.use(({ manager }) =>
        manager.consumers.add(streams.events, { durable_name, ack_policy: "none" }),
      );

    expect(await desk.jaah(["events", id])).toMatchObject({ code: 0 });
    for (const name of ["one", "two"]) await add(name);
    expect(await desk.jaah(["events", id, "--follow"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/max_consumers.*LIMIT_EXCEEDED/),
    });
  });

  test("that has no room for all of an uncapped stream makes the node warn of what is dropped", async () => {
    const nats = await natsServer({ config: "jetstream { max_file_store: 8MB }" });
    const client = await connect({ servers: nats.url });
    const subject = subjectOf("events", "s");
    const config = { name: streams.events, subjects: [subjectOf("events", "*")] };
    await client.request(`$JS.API.STREAM.CREATE.${streams.events}`, JSON.stringify(config));
    for (let count = 0; count < 6; count++) await client.request(subject, Buffer.alloc(MiB / 2));
    await client.close();

    const { output } = (await fleetNode(nats, "a")).service;
    const line = await until(() => output.stderr.split("\n").find((each) => each.includes("dropped_bytes")));
    const { stream, max_bytes, dropped_bytes } = JSON.parse(line);
    expect(stream).toBe(streams.events);
    expect((max_bytes + dropped_bytes) / MiB).toBeCloseTo(3);
  });

  test("gets the max_bytes of the settings, and one that it has no room for is named", async () => {
    const nats = await natsServer({ config: "jetstream { max_file_store: 8MB }" });
    const node = await fleetNode(nats, "a", { more: "max_bytes = 3_000_000" });
    const desk = operator(nats);
    const names = [streams.events, streams.parts, streamOfBucket(buckets.sessions)];
    const caps = await Promise.all(names.map(async (name) => (await desk.stream(name)).config.max_bytes));
    expect(caps).toEqual([3_000_000, 1_500_000, -1]);

    await node.stop();
    node.configure({ more: `max_bytes = ${limits.fleetEventBytes}` });
    await node.start();
    await until(async () => (await fleetStatus(node)).error?.includes("lower fleet.max_bytes"));
  });

  test("with the documented permissions lets a node acknowledge in the v2 form", async () => {
    const [users] = /^authorization \{[\s\S]+?^\}/m.exec(readFileSync(`${repository}docs/fleet.md`, "utf8"));
    const nats = await natsServer({ config: `NODE_PASSWORD: "n"\nOPERATOR_PASSWORD: "o"\n${users}` });
    const client = await connect({ servers: nats.url, user: "node", pass: "n" });
    const acknowledge = (stream) => client.request(`$JS.ACK._.HASH.${stream}.a.1.2.3.4.0`).catch(String);
    // This server sends the first form, so nothing listens there. It checks the permission first.
    for (const stream of [streams.calls, streams.launches])
      expect(await acknowledge(stream)).toContain("no responders");
    expect(await acknowledge("OTHER")).toContain("Permissions Violation");
    await client.close();
  });

  test("that denies a node its pulls of calls does not show it as up", async () => {
    const deny = `publish: { deny: "$JS.API.CONSUMER.MSG.NEXT.${streams.calls}.*" }`;
    const config = `authorization { users: [{ user: u, password: p, permissions: { ${deny} } }] }\nno_auth_user: u`;
    const nats = await natsServer({ config });
    await scratchNode({ config: nodeConfig(nats, "a", { heartbeat: "300ms" }) }).start();
    const desk = operator(nats);
    await expect
      .poll(() => desk.json(["nodes"]))
      .toMatchObject([{ reachable: false, problem: expect.stringContaining("Permissions Violation") }]);
  });
});
