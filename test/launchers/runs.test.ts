import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { descendantsOf } from "../../services/shared/linux/proc.js";
import { isRoot } from "../security/callers.js";
import { installForAll, systemNode } from "../security/installation.js";
import { scratchNode } from "../support/node.js";
import { isRunning, kill, program, start, until } from "../support/processes.js";
import { checkBounded, checkNoSurvivors } from "../support/promises.js";
import { saysDone } from "../support/scripted-agent.js";
import { cannot } from "../support/tools.js";
import { addLauncher, addRelayLauncher, launcherInManual, stopsOf } from "./rig.js";
import { plantAndLand, prepareRepository, runsScripts, said, workAndLand } from "./work.js";

/** A figure once it has stopped growing. */
async function steady(read) {
  let last = -1;
  let sameTimes = 0;
  await until(() => {
    sameTimes = read() === last ? sameTimes + 1 : 0;
    last = read();
    return sameTimes === 20;
  });
  return last;
}

const jail = { launcher: "jail" };

/** The jail gets the scripted agent, and this Node's libraries, beside what the manual gives it. */
async function nodeWithJail() {
  const node = scratchNode();
  const agent = node.agent(runsScripts);
  const [, program, script] = agent.argv;
  const shown = [program, script, dirname(dirname(process.execPath))].flatMap((path) => [
    "--ro-bind",
    path,
    path,
  ]);
  const config = launcherInManual("jail").replace(
    '"{mounts}"',
    JSON.stringify([...shown, "{mounts}"]).slice(1, -1),
  );
  writeFileSync(join(node.home, "config.toml"), config);
  prepareRepository(node);
  await node.start();
  return { node, agent };
}

test("in the manual's jail, work is set up, committed, checked, resumed and landed", async () => {
  const { node, agent } = await nodeWithJail();
  await workAndLand(node, agent, jail);
});

test("nothing that an agent in the manual's jail plants runs on the node, and it sees no key or session", async () => {
  const { node, agent } = await nodeWithJail();
  await plantAndLand(node, agent, jail);

  const looking = await node.launch(agent, { ...jail, prompt: `ls '${node.home}'` });
  expect(said(await node.ended(looking))).toBe("guests\nwork");
});

test("a run in the manual's jail outlives its service, and not its launcher", async () => {
  const { node, agent } = await nodeWithJail();
  const id = await node.launch(agent, { ...jail, supervision: "interactive", prompt: "true" });
  await node.inState(id, "idle");

  await node.stop("SIGKILL");
  await node.start();
  await node.steer(id, "echo alive");
  await node.event(id, "turn_end", () => node.events(id).some(({ data }) => data.text === "alive"));

  const { host_pid: launcherPid } = await node.session(id);
  const pids = descendantsOf(launcherPid).map(({ pid }) => pid);
  kill(launcherPid);
  expect((await node.ended(id)).end.cause).toBe("host_lost");
  checkNoSurvivors(pids);
});

test("commits are kept also under a launcher that shows its guest the whole repository", async () => {
  const node = scratchNode();
  addRelayLauncher(node);
  prepareRepository(node);
  await node.start();
  await workAndLand(node, node.agent(runsScripts), { launcher: "relay" });
});

test("a guest that floods while the service is away is slowed, and loses nothing", async () => {
  const node = scratchNode();
  addRelayLauncher(node);
  await node.start();
  const agent = node.agent({
    prompt: async (a) => {
      a.note("ready");
      await a.gate("flood");
      const call = { sessionUpdate: "tool_call", status: "completed", rawOutput: "x".repeat(200_000) };
      for (let n = 0; n < 200; n++) a.update({ ...call, toolCallId: `c${n}`, title: `${n}` }) ?? a.note(n);
    },
  });
  const id = await node.launch(agent, { launcher: "relay" });
  await until(() => agent.notes()[0]);
  await node.stop("SIGKILL");
  agent.release("flood");
  const writtenBytes = () => agent.notes().length * 200_000;
  await until(() => writtenBytes() > limits.outboxBytes / 2);

  const used = await steady(writtenBytes);

  await node.start();

  const titles = new Set((await node.ended(id)).of("tool_call").map(({ data }) => data.title));
  const sent = Array.from({ length: 200 }, (_, n) => `${n}`);
  checkBounded({ used, limit: 2 * limits.outboxBytes, sent, arrived: [...titles].filter(Boolean) });
});

test("the agent gets the guest's variables and the launch's, and no model key of the guest's", async () => {
  const node = scratchNode({ config: 'pass_env = ["FROM_CALLER"]\n' });
  const variables = ["TOOLCHAIN=guest", "OPENAI_API_KEY=left-in-the-image"];
  addLauncher(node, "plain", { command: ["env", ...variables, "{host}", "--socket", "{socket}"] });
  await node.start();
  const prompt = "echo $TOOLCHAIN $GIVEN [$OPENAI_API_KEY] [$FROM_CALLER]";
  const flags = ["--launcher", "plain", "--session", "s", "--env", "GIVEN=launch"];

  await node.jaah(["run", prompt, ...flags, "--", ...node.agent(runsScripts).argv], {
    env: { FROM_CALLER: "x" },
  });

  expect(said(await node.ended("s"))).toBe("guest launch [] []");
  expect((await node.jaah(["show", "s"])).stdout).toMatch(/Launcher +plain/);
});

test("a guest that ends while the service is away leaves a spool, which the next service takes in", async () => {
  const node = scratchNode();
  addRelayLauncher(node);
  await node.start();
  const agent = node.agent({
    prompt: (a) =>
      a.note(process.ppid) ?? a.gate("go").then(() => a.say("late") ?? a.note("said") ?? a.cancelled),
  });
  const id = await node.launch(agent, { launcher: "relay" });
  const hostPid = await until(() => agent.notes()[0]);
  await node.stop("SIGKILL");
  agent.release("go");
  await until(() => agent.notes()[1]);
  kill(hostPid, "SIGTERM");
  await until(() => !isRunning(hostPid), "the host to leave", 80_000);
  expect(existsSync(join(node.home, "work", id, "guest/spool-1"))).toBe(true);

  await node.start();

  const ended = await node.ended(id);
  expect([said(ended), ended.end.cause, stopsOf(node)]).toEqual(["late", "closed", [`${id}.1`]]);
});

test.skipIf(cannot(isRoot, "run as other users"))(
  "in the system deployment both commands run as run_as",
  async () => {
    const node = systemNode(installForAll(), 'run_as = "nobody"\n');
    const noting = (name) => ["sh", "-c", `id -un > "$0/${name}"; exec "$@"`, node.root];
    addLauncher(node, "plain", {
      command: [...noting("command"), "{host}", "--socket", "{socket}"],
      stop: noting("stop"),
    });
    await node.start();
    const agent = node.agent({
      prompt: (a) => a.say(`${a.fs.statSync(a.runtimeSocket.replace("/runtime.sock", "")).uid}`),
    });

    const id = await node.launch(agent, { launcher: "plain" });

    expect(said(await node.ended(id)), "the owner of the socket's folder").toBe("0");
    for (const name of ["command", "stop"])
      expect(readFileSync(join(node.root, name), "utf8")).toBe("nobody\n");
    expect(statSync(join(node.home, "work", id, "guest")).uid).not.toBe(0);
  },
);

test.skipIf(cannot(isRoot, "mount a small disk"))(
  "a guest waits for room on a full disk, and then starts",
  async () => {
    const fill =
      'mount -t tmpfs -o size=64k small "$JAAH_HOME/work" && { cat /dev/zero > "$JAAH_HOME/work/ballast"; exec "$@"; }';
    const node = scratchNode();
    addRelayLauncher(node);
    await node.start();
    await node.stop();
    const service = start(
      ["unshare", "--mount", "sh", "-c", fill, "sh", process.execPath, program("jaahd")],
      { env: node.env },
    );
    const id = await node.launch(node.agent(saysDone), { launcher: "relay" });
    await until(() => service.output.stderr.includes("will be tried again"));

    rmSync(`/proc/${service.child.pid}/root${node.home}/work/ballast`);

    expect((await node.ended(id)).end.outcome).toBe("settled");
  },
);
