import { mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { FleetCallSchema } from "../../gen/jaah/runtime/v1/fleet_pb.js";
import { buckets, streamOfBucket, streams } from "../../services/shared/fleet/names.js";
import { reasonFor } from "../support/node.js";
import { isRunning, until } from "../support/processes.js";
import { asking, chatty, fleetNode, fleetStatus, gated, operator } from "./fleet.js";
import { natsCluster, natsServer, noNats, wiretap } from "./nats.js";

const grows = async (node, id, by = 5) => {
  const count = node.events(id).length;
  await until(() => node.events(id).length >= count + by, `${id} to go on`);
};

/** Makes a node that has no sessions unable to store one, until the result is called. */
function breakStore(node) {
  // Without `sessions` the service would take its state folder for lost, and leave.
  const folder = join(node.home, "active");
  rmdirSync(folder);
  writeFileSync(folder, "");
  return () => {
    rmSync(folder);
    mkdirSync(folder);
  };
}

describe.skipIf(noNats)("a fleet", () => {
  test("rides out nats-server being killed mid-run, and a reader sees the owner's log", async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a", { maxRuns: 1 });
    const desk = operator(nats);
    const [agent, next] = [desk.agent(chatty), desk.agent(gated)];
    const run = desk.spawn(["run", "go", "--session", "s", "--format", "json", "--", ...agent.argv]);
    await until(() => run.output.stdout.includes("step 3"));
    await until(async () => (await desk.board.nodes.get("a")).value.runs.live === 1);
    const queued = await desk.launch(next);
    const { host_pid } = await node.session("s");

    for (let kills = 0; kills < 2; kills++) {
      await nats.kill();
      await grows(node, "s");
      await expect
        .poll(() => fleetStatus(node))
        .toMatchObject({ error: expect.stringContaining("connection refused") });
      expect((await fleetStatus(node)).lagEvents).toBeGreaterThan(0n);
      await until(() => run.output.stderr.includes("Waiting for NATS at"));
      await nats.start();
      const { seq } = node.events("s").at(-1);
      await until(() => run.output.stdout.includes(`"seq":${seq + 3},`), "the reader to catch up");
    }
    expect(isRunning(host_pid)).toBe(true);

    await nats.kill();
    agent.release("go");
    await node.ended("s");
    const prune = () => node.client.pruneSessions({ olderThan: {}, dryRun: true });
    expect((await prune()).sessions).toMatchObject([{ removed: false }]);
    await nats.start();
    expect(await run.done).toMatchObject({ code: 0, stdout: node.log("s") });
    await expect.poll(prune).toMatchObject({ sessions: [{ removed: true }] });
    next.release("go");
    expect(await desk.log(queued)).toBe(node.log(queued));
    expect([agent.notes(), next.notes()]).toEqual([["started"], ["started"]]);
  });

  test.each([
    ["before it has claimed the session", /PUB \$KV\.jaah_v1_sessions\./, "b"],
    [
      "after its claim, before it has stored the session",
      /PUB \$KV\.jaah_v1_sessions\.[\s\S]*MSG\.GET\.KV_jaah_v1_sessions/,
      "a",
    ],
    ["after it has started the run", /PUB \$KV\.jaah_v1_replies\./, "a"],
  ])("runs a launch once whose node is killed %s", async (_, moment, owner) => {
    const nats = await natsServer();
    const tap = await wiretap(nats);
    const a = await fleetNode(tap, "a", { heartbeat: "300ms" });
    const desk = operator(nats);
    const agent = desk.agent(gated);
    const held = tap.holdAt(moment);
    const launching = desk.launch(agent, { session_id: "s" });
    await held;
    await a.stop("SIGKILL");
    expect((await desk.stream(streams.launches)).state.messages).toBe(1);

    const b = await fleetNode(nats, "b");
    await expect.poll(async () => (await desk.stream(streams.launches)).state.messages).toBe(0);
    await expect
      .poll(() => desk.session("s"))
      .toMatchObject({ node: owner, state: owner === "a" ? "unreachable" : "running" });
    await a.rejoin();
    agent.release("go");
    expect(await launching).toBe("s");
    expect(await desk.log("s")).toBe({ a, b }[owner].log("s"));
    await expect.poll(async () => (await desk.stream(streams.calls)).state.messages).toBe(0);
    expect(await desk.session("s")).toMatchObject({ outcome: "settled", attempt: 1 });
    expect([agent.notes(), (owner === "a" ? b : a).events("s")]).toEqual([["started"], []]);
  });

  test("shows a dead node's sessions as unreachable, and what is sent meanwhile arrives once", async () => {
    const nats = await natsServer();
    const a = await fleetNode(nats, "a", { heartbeat: "500ms" });
    const desk = operator(nats);
    const listener = desk.agent({ start: (a) => a.note("started"), prompt: (a) => a.say(`heard ${a.text}`) });
    const steered = await desk.launch(listener, { supervision: "interactive" });
    const asked = await desk.launch(desk.agent(asking));
    await desk.inState(steered, "idle");
    const [requestId] = (await desk.inState(asked, "waiting")).open_request_ids;
    const b = await fleetNode(nats, "b");
    const watcher = desk.spawn(["ps", "--watch"]);
    await until(() => watcher.output.stdout.includes(`${steered}  idle`));

    await a.stop("SIGKILL");
    await until(() => watcher.output.stdout.includes(`${steered}  unreachable`));
    watcher.child.kill();
    expect((await desk.jaah(["ps"])).stdout).toMatch(new RegExp(`${asked} +unreachable +a `));
    expect((await desk.jaah(["nodes"])).stdout).toMatch(/^a +unreachable .*\nb +up /m);
    const steer = await desk.jaah(["steer", steered, "first"]);
    expect(steer).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("stored"),
      stderr: expect.stringContaining("Node a is unreachable"),
    });
    const intent = {
      id: "twice",
      type: 1,
      payload: {
        case: "steer",
        value: { content: [{ block: { case: "text", value: "second" } }], delivery: 2 },
      },
    };
    for (let sends = 0; sends < 2; sends++) await desk.client.sendIntent({ sessionId: steered, intent });
    expect(await desk.jaah(["answer", requestId, "postgres"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Stored"),
    });

    await a.rejoin();
    expect(await desk.inState(asked, "ended")).toMatchObject({ final_message: "using postgres" });
    await expect
      .poll(() => desk.session(steered))
      .toMatchObject({ state: "idle", final_message: "heard second" });
    await expect.poll(async () => (await desk.stream(streams.calls)).state.messages).toBe(0);
    await a.close(steered);
    await a.ended(steered);
    expect([listener.prompts(), listener.notes(), b.events(steered)]).toEqual([
      ["go", "first", "second"],
      ["started"],
      [],
    ]);

    await b.stop();
    expect((await desk.jaah(["nodes"])).stdout).toMatch(/^b +stopped /m);
  });

  test("lets Ctrl-C leave a run whose node is dead, and closes that run when the node returns", async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a", { heartbeat: "500ms" });
    const desk = operator(nats);
    const agent = desk.agent({ prompt: (a) => a.say("working") ?? a.cancelled });
    const run = desk.spawn(["run", "go", "--session", "s", "--", ...agent.argv]);
    await until(() => run.output.stdout.includes("working"));
    await node.stop("SIGKILL");
    await until(() => run.output.stderr.includes("Node a is unreachable"));
    run.child.kill("SIGINT");
    expect(await run.done).toMatchObject({
      code: 130,
      stderr: expect.stringContaining("The close is stored"),
    });
    await node.rejoin();
    expect(await desk.inState("s", "ended")).toMatchObject({ cause: "closed" });
  });

  test("keeps launches away from a node that cannot store them, and loses none", async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a", { heartbeat: "500ms" });
    const desk = operator(nats);
    const agent = desk.agent({ prompt: (a) => a.note(a.text) });
    const mend = breakStore(node);
    const launches = [desk.launch(agent, { session_id: "first", prompt: "first" })];
    const retries = () => node.service.output.stderr.split("a call will be tried again").length;
    await until(() => retries() > 1);
    launches.push(desk.launch(agent, { session_id: "second", prompt: "second" }));
    const before = retries();
    await until(() => retries() > before + 1);
    expect(await desk.session("second")).toMatchObject({ state: "queued", node: null });
    const resume = desk.spawn(["resume", "first"]);
    await until(() => resume.output.stderr.includes("Node a has not replied yet"));

    mend();
    for (const id of await Promise.all(launches)) await desk.inState(id, "ended");
    expect(agent.notes().sort()).toEqual(["first", "second"]);
  });

  test("gives launches to a node again once the call that it could not store has left NATS", async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a", { heartbeat: "500ms" });
    const desk = operator(nats);
    const agent = desk.agent({ prompt: (a) => a.say("done") });
    const mend = breakStore(node);
    const request = { case: "startSession", value: { launch: desk.messageOf(agent, { session_id: "s" }) } };
    await desk.board.send("jaah.v1.launches.any.s", create(FleetCallSchema, { request }));
    await until(() => node.service.output.stderr.includes("a call will be tried again"));
    await desk.board.link.use(({ manager }) => manager.streams.purge(streams.calls));
    mend();
    expect(await desk.inState(await desk.launch(agent), "ended")).toMatchObject({ outcome: "settled" });
  });

  test("neither waits for the last events of an ended session whose node is dead, nor stores a steer for it", async () => {
    const nats = await natsServer();
    const tap = await wiretap(nats);
    const node = await fleetNode(tap, "a", { heartbeat: "500ms" });
    const desk = operator(nats);
    const agent = desk.agent(gated);
    const id = await desk.launch(agent);
    await desk.inState(id, "running");
    const held = tap.holdAt(/"kind":"session_end"/);
    agent.release("go");
    await held;
    await node.stop("SIGKILL");
    expect(await desk.session(id)).toMatchObject({ state: "ended" });
    expect(await reasonFor(desk.log(id))).toBe("NODE_UNREACHABLE");
    expect(await reasonFor(desk.client.sendIntent({ sessionId: id, intent: { type: 2 } }))).toBe(
      "NODE_UNREACHABLE",
    );
  });

  test("with three replicas loses nothing with the server that leads its events", {
    timeout: 180_000,
  }, async () => {
    const cluster = await natsCluster(3);
    const node = await fleetNode(cluster, "a", { maxRuns: 2, more: "replicas = 3" });
    const desk = operator(cluster);
    for (const name of [...Object.values(streams), ...Object.values(buckets).map(streamOfBucket)]) {
      expect((await desk.stream(name)).config.num_replicas, name).toBe(3);
    }
    const [agent, next] = [desk.agent(chatty), desk.agent(gated)];
    const [running, asked] = [await desk.launch(agent), await desk.launch(desk.agent(asking))];
    const [requestId] = (await desk.inState(asked, "waiting")).open_request_ids;
    const queued = await desk.launch(next);
    const follower = desk.spawn(["events", running, "--follow", "--format", "json"]);
    await until(() => follower.output.stdout.includes("step 3"));

    const { leader } = (await desk.stream(streams.events)).cluster;
    await cluster.servers[Number(leader.slice(1))].kill();
    await grows(node, running);
    expect(await desk.jaah(["answer", requestId, "sqlite"])).toMatchObject({ code: 0 });
    for (const one of [agent, next]) one.release("go");

    expect(await follower.done).toMatchObject({ code: 0, stdout: node.log(running) });
    for (const id of [running, asked, queued]) expect(await desk.log(id)).toBe(node.log(id));
    expect((await desk.json(["ps", "--all"])).map(({ outcome }) => outcome)).toEqual([
      "settled",
      "settled",
      "settled",
    ]);
    expect((await desk.session(asked)).final_message).toBe("using sqlite");
    expect([agent.notes(), next.notes()]).toEqual([["started"], ["started"]]);
  });
});
