import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { reasonFor, scratchNode } from "../support/node.js";
import { start, until } from "../support/processes.js";
import { checkBounded, checkOneEnd, checkOrdered } from "../support/promises.js";
import { cannot } from "../support/tools.js";

const unshare = ["unshare", "--user", "--map-root-user", "--mount"];
const mounts = spawnSync(unshare[0], [...unshare.slice(1), "true"]).status === 0;

/** A node whose state folder is a small file system of its own, mounted in a namespace and reached through /proc. */
async function nodeOnSmallDisk() {
  let keeper: ReturnType<typeof start>;
  // Hooks run last first, so the disk outlives the node.
  onTestFinished(() => keeper.child.kill());
  const node = scratchNode();
  const mount = 'mount -t tmpfs -o size=64m,mode=700 small "$DISK" && echo mounted && exec cat';
  const env = { PATH: process.env.PATH, DISK: join(node.root, "disk") };
  mkdirSync(env.DISK);
  keeper = start([...unshare, "sh", "-c", mount], { env, input: null });
  await until(() => keeper.output.stdout || keeper.output.stderr);
  expect(keeper.output.stderr).toBe("");
  rmSync(node.home, { recursive: true });
  symlinkSync(`/proc/${keeper.child.pid}/root${env.DISK}`, node.home);
  const ballast = join(node.home, "ballast");
  const free = () => rmSync(ballast, { force: true });
  onTestFinished(free);
  return {
    node,
    fill: () => expect(() => writeFileSync(ballast, Buffer.alloc(65 * 2 ** 20))).toThrow("ENOSPC"),
    free,
  };
}

test.skipIf(cannot(mounts, "mount a small disk, with unshare and user namespaces"))(
  "a full disk gives a clear error and holds the agent back, also over a restart, and all goes on once there is room",
  async () => {
    const { node, fill, free } = await nodeOnSmallDisk();
    await node.start();
    const size = 500_000;
    const agent = node.agent({
      data: size,
      prompt: async (a) => {
        await a.gate("flood");
        const call = { sessionUpdate: "tool_call", status: "completed", rawOutput: "x".repeat(a.data) };
        for (let n = 0; n < 50; n++) a.update({ ...call, toolCallId: `c${n}`, title: `${n}` }) ?? a.note(n);
      },
    });
    const id = await node.launch(agent);
    await node.inState(id, "running");

    fill();
    agent.release("flood");
    await until(() => agent.notes().length * size > limits.outboxBytes);
    await expect.poll(async () => (await node.client.getStatus({})).storageError).toContain("ENOSPC");
    const refused = await node.jaah(["run", "go", "--", ...agent.argv]);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/no space left.*make room/)]);
    const steer = {
      type: 1,
      payload: { case: "steer", value: { content: [{ block: { case: "text", value: "x".repeat(9000) } }] } },
    };
    expect(await reasonFor(node.client.sendIntent({ sessionId: id, intent: steer }))).toBe("STORAGE_FAILED");
    const doctor = await node.jaah(["doctor"]);
    expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringMatching(/✗ disk.*✗ storage.*ENOSPC/s)]);
    expect(readdirSync(join(node.home, "sessions"))).toEqual([id]);

    await node.stop("SIGKILL");
    await node.start();
    expect((await node.session(id)).state).toBe("running");
    const used = agent.notes().length * size;
    free();

    const { events, end, of } = await node.ended(id);
    expect([end.outcome, agent.prompts()]).toEqual(["settled", ["go"]]);
    checkOrdered(events);
    checkOneEnd(events);
    checkBounded({
      used,
      limit: limits.outboxBytes + 3 * size,
      sent: agent.notes().map(String),
      arrived: of("tool_call").flatMap(({ data }) => (data.output?.length === size ? data.title : [])),
    });
    expect((await node.client.getStatus({})).storageError).toBeUndefined();
  },
);

test.skipIf(cannot(mounts, "mount a small disk, with unshare and user namespaces"))(
  "a steer and a close that just fit on a full disk say that the run is held up, and take effect once there is room",
  async () => {
    const { node, fill, free } = await nodeOnSmallDisk();
    await node.start();
    const agent = node.agent({
      prompt: async (a) => {
        await a.gate("speak");
        a.say("x".repeat(20_000));
        return a.cancelled;
      },
    });
    const id = await node.launch(agent);
    await node.inState(id, "running");
    // A record needs no new room while it fits in the file's last page.
    const roomInPage = () => 4096 - (statSync(node.pathOf(id, "records.jsonl")).size % 4096);
    while (roomInPage() < 2000) await node.steer(id, "padding", { delivery: "next_turn" });
    fill();
    agent.release("speak");
    await until(async () => (await node.session(id)).storage_error);

    const heldUp = { code: 1, stderr: expect.stringMatching(/is stored, but.*no space left.*make room/) };
    expect(await node.jaah(["steer", id, "more"])).toMatchObject(heldUp);
    expect(await node.jaah(["close", id])).toMatchObject(heldUp);
    free();

    expect((await node.ended(id)).end.cause).toBe("closed");
    expect((await node.session(id)).storage_error).toBeNull();
  },
);
