import { existsSync, linkSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { streams } from "../../services/shared/fleet/names.js";
import { project } from "../landing/project.js";
import { until } from "../support/processes.js";
import { echoing, fleetNode, fleetStatus, operator } from "./fleet.js";
import { natsServer, noNats } from "./nats.js";

async function twoIdleSessions() {
  const nats = await natsServer();
  const node = await fleetNode(nats, "a");
  const desk = operator(nats);
  const agents = { stuck: node.agent(echoing), sound: node.agent(echoing) };
  for (const [session_id, agent] of Object.entries(agents))
    await desk.launch(agent, { session_id, worktree: node.work, supervision: "interactive" });
  for (const id of Object.keys(agents)) await desk.inState(id, "idle");
  return { node, desk, agents };
}

describe.skipIf(noNats)("one session never blocks a node", () => {
  test("a steer for a session whose folder is gone is refused, and other calls and launches go on", async () => {
    const { node, desk, agents } = await twoIdleSessions();
    rmSync(dirname(node.pathOf("stuck")), { recursive: true });

    expect(await desk.jaah(["steer", "stuck", "hello"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/node a: .*stuck/),
    });
    await desk.steer("sound", "still there?");
    await expect.poll(agents.sound.prompts).toEqual(["go", "still there?"]);
    expect(await desk.inState(await desk.launch(desk.agent(echoing)), "ended")).toMatchObject({
      outcome: "settled",
    });
    await expect.poll(async () => (await desk.stream(streams.calls)).state.messages).toBe(0);
    expect((await fleetStatus(node)).error).toBeUndefined();
  });

  test("calls that cannot be stored yet hold up no other session or launch, and keep their order through a crash", async () => {
    const { node, desk, agents } = await twoIdleSessions();
    const records = node.pathOf("stuck", "records.jsonl");
    // The log is never missing, or the service would end the run.
    linkSync(records, join(node.root, "records"));
    symlinkSync("/dev/full", join(node.root, "full"));
    renameSync(join(node.root, "full"), records);
    for (const text of ["first", "second"]) await desk.storeSteer("a", "stuck", text);
    await until(() => node.service.output.stderr.includes("a call will be tried again"));

    await desk.steer("sound", "still there?");
    await expect.poll(agents.sound.prompts).toEqual(["go", "still there?"]);
    await expect
      .poll(() => desk.jaah(["nodes"]))
      .toMatchObject({
        stdout: expect.stringMatching(/^a +failing /m),
        stderr: expect.stringContaining("Node a: it cannot store calls: cannot write"),
      });
    expect(await desk.inState(await desk.launch(desk.agent(echoing)), "ended")).toMatchObject({
      outcome: "settled",
    });

    // NATS hands out the third at once, and the two that were in hand only when their time is up.
    await node.stop("SIGKILL");
    renameSync(join(node.root, "records"), records);
    await desk.storeSteer("a", "stuck", "third");
    await node.rejoin();
    await expect.poll(async () => (await desk.stream(streams.calls)).state.messages).toBe(0);
    await expect.poll(agents.stuck.prompts).toEqual(["go", "first", "second", "third"]);
  });

  test("a launch whose checkout hangs holds up no later one", async () => {
    const nats = await natsServer();
    const node = await fleetNode(nats, "a");
    const desk = operator(nats);
    const [entered, released] = [join(node.root, "entered"), join(node.root, "released")];
    const filter = `touch ${entered}; until [ -e ${released} ]; do sleep 0.1; done; cat`;
    const { dir } = project(
      node,
      `echo 'notes filter=slow' > .gitattributes; git add -A; git commit -qm slow; git config filter.slow.smudge '${filter}'`,
    );
    const agent = desk.agent(echoing);
    const slow = desk.launch(agent, { worktree: dir, create_worktree: true });
    await until(() => existsSync(entered));

    expect(await desk.inState(await desk.launch(agent), "ended")).toMatchObject({ outcome: "settled" });
    writeFileSync(released, "");
    expect(await desk.inState(await slow, "ended")).toMatchObject({ outcome: "settled" });
  });
});
