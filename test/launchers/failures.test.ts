import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { resumable } from "../checks/commands.js";
import { reasonFor, scratchNode } from "../support/node.js";
import { kill, processesIn, repository, until } from "../support/processes.js";
import { checkNoSurvivors, checkOneEnd } from "../support/promises.js";
import { addLauncher, addRelayLauncher, socketFoldersOf, stopsOf } from "./rig.js";

const unused = { argv: ["unused"] };
const shell = (script) => ["sh", "-c", `cd "$0"; ${script}`, "{work_dir}"];
const daemon = "setsid sleep 600 &";

let node: ReturnType<typeof scratchNode>;
let tearDown = () => {};
afterAll(() => tearDown());
beforeAll(async () => {
  node = scratchNode({
    onEnd: (step) => {
      tearDown = step;
    },
  });
  addRelayLauncher(node);
  addLauncher(node, "missing", { command: ["no-such-launcher", "{socket}"] });
  addLauncher(node, "exits", {
    command: shell(`${daemon} printf 'no \\033[31mroom\\033[0m\\n' >&2; exit 3`),
  });
  addLauncher(node, "succeeds", { command: shell("echo started in the background") });
  addLauncher(node, "hangs", {
    command: shell(`${daemon} echo booting >&2; trap '' TERM; sleep 600`),
    attach_timeout: "1s",
  });
  addLauncher(node, "slow", { command: shell('touch "$0/up"; sleep 600') });
  addLauncher(node, "loud", {
    command: shell(`head -c ${limits.launcherLogBytes + 1} /dev/zero; touch "$0/up"; sleep 600`),
  });
  addLauncher(node, "unstoppable", { command: ["false"], stop: shell("echo it is busy >&2; exit 1") });
  addLauncher(node, "busy", { command: ["false"], stop: shell("test -e tried || { touch tried; exit 1; }") });
  await node.start();
});

const guestFolder = (id) => join(node.home, "work", id, "guest");

function expectNothingLeft(id) {
  checkOneEnd(node.events(id));
  expect(stopsOf(node).filter((stop) => stop.startsWith(`${id}.`))).toEqual([`${id}.1`]);
  expect(processesIn(guestFolder(id))).toEqual([]);
  expect(socketFoldersOf(node)).toEqual([]);
}

test.each([
  [
    "missing",
    /^the launcher missing exited with code 127 before its host attached: .*no-such-launcher: not found$/,
  ],
  ["exits", /^the launcher exits exited with code 3 before its host attached: no room$/],
  [
    "succeeds",
    /^the launcher succeeds exited with code 0 before its host attached: started in the background$/,
  ],
  ["hangs", /^no host attached within 1s, and the launcher hangs was killed: booting$/],
])(
  "a launcher that %s gives an error with what it printed, runs stop, and leaves nothing",
  async (launcher, message) => {
    const id = await node.launch(unused, { launcher });

    const { end } = await node.ended(id);

    expect(end).toMatchObject({
      outcome: "failed",
      cause: "launch_error",
      message: expect.stringMatching(message),
    });
    expect(end.message).toContain(end.stderr_tail);
    expectNothingLeft(id);
  },
);

test("a close ends a launcher at once whose host has not attached", async () => {
  const id = await node.launch(unused, { launcher: "slow" });
  await until(() => existsSync(join(guestFolder(id), "up")));

  await node.close(id);

  expect((await node.ended(id)).end).toMatchObject({ outcome: "cancelled", cause: "closed" });
  expectNothingLeft(id);
});

test("what a launcher prints is bounded", async () => {
  const id = await node.launch(unused, { launcher: "loud" });
  await until(() => existsSync(join(guestFolder(id), "up")));

  await until(() => statSync(node.pathOf(id, "launcher.log")).size === 0);

  await node.close(id);
  expect((await node.ended(id)).end.cause).toBe("closed");
});

test("a stop that fails once is tried again", async () => {
  expect((await node.ended(await node.launch(unused, { launcher: "busy" }))).end.notes).toEqual([]);
});

test("a run's folder that has become a link within another of its folders is not mounted", async () => {
  const folder = join(node.work, "sub");
  mkdirSync(folder);
  const batch = { id: "one-slot", parallel: 1 };
  const first = await node.launch(unused, { launcher: "slow", batch });
  const id = await node.launch(unused, {
    launcher: "slow",
    batch,
    worktree: folder,
    additional_dirs: [node.work],
  });
  rmdirSync(folder);
  symlinkSync(mkdtempSync(join(node.root, "private-")), folder);

  await node.close(first);

  expect((await node.ended(id)).end.message).toContain("is a link that the agent could change");
});

test("a stop that fails is in the end's notes", async () => {
  const { end } = await node.ended(await node.launch(unused, { launcher: "unstoppable" }));

  expect(end.notes).toEqual([
    expect.stringMatching(
      /^the stop command of the launcher unstoppable failed \(exit code 1: it is busy\); end its guest/,
    ),
  ]);
});

test.each([
  [{ launcher: "nobody" }, /knows no launcher "nobody" \(it has .*relay/],
  [{ launcher: "constructor" }, /knows no launcher/],
  [{ launcher: "relay", container: "debian" }, /not both/],
  [{ container: "--privileged" }, /must be the name of an image/],
  [{ launcher: "relay", sandbox: true }, /choose one of the two/],
  [{ launcher: "relay", record_path: "/tmp/frames" }, /cannot write there/],
  [{ launcher: "relay", worktree: repository }, /holds the runtime itself/],
])("the launch %j is refused", async (launch, message) => {
  await expect(node.launch(unused, launch)).rejects.toThrow(message);
});

test("a login, and a host that the caller offers, are refused", async () => {
  await node.client.putAccount({ account: { slug: "mine", loginDir: node.work } });

  await expect(node.launch(unused, { launcher: "relay", accounts: ["mine"] })).rejects.toThrow(/is a login/);
  expect(await reasonFor(node.launch(unused, { launcher: "relay" }, { hostPid: process.pid }))).toBe(
    "LAUNCH_INVALID",
  );
});

test("doctor names a launcher's program that is missing", async () => {
  const { code, stdout } = await node.jaah(["doctor"]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining("launchers.missing.command: no-such-launcher is missing"),
  ]);
});

test("a guest whose session's folder is deleted while no service runs is ended by the next", async () => {
  const id = await node.launch(unused, { launcher: "slow" });
  await until(() => existsSync(join(guestFolder(id), "up")));
  const pids = processesIn(guestFolder(id)).map(({ pid }) => pid);
  await node.stop("SIGKILL");
  rmSync(join(node.home, "sessions", id), { recursive: true });

  await node.start();

  await until(() => socketFoldersOf(node).length === 0);
  expect(stopsOf(node)).toContain(`${id}.1`);
  checkNoSurvivors(pids);
});

test("a launcher that is killed while no service runs is stopped by the next, though config.toml has lost it", async () => {
  const agent = node.agent({
    ...resumable,
    prompt: (a) => a.note([process.pid, process.ppid]) ?? a.forever(),
  });
  const id = await node.launch(agent, { launcher: "relay" });
  const pids = await until(() => agent.notes()[0]);
  const { host_pid: launcherPid } = await node.session(id);
  await node.stop("SIGKILL");
  kill(launcherPid);
  const config = readFileSync(join(node.home, "config.toml"), "utf8");
  writeFileSync(join(node.home, "config.toml"), config.replace("[launchers.relay]", "[launchers.renamed]"));

  await node.start();

  const { end } = await node.ended(id);
  expect(end).toMatchObject({
    cause: "host_lost",
    message: expect.stringContaining("the launcher relay ended"),
  });
  checkNoSurvivors(pids);
  expectNothingLeft(id);
  await expect(node.client.resumeSession({ sessionId: id, prompt: "on", resumeId: "r" })).rejects.toThrow(
    /knows no launcher/,
  );
});
