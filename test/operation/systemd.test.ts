// What needs no systemd to show. test/system has the rest.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { statOf } from "../../services/shared/linux/proc.js";
import { installForAll, systemNode } from "../security/installation.js";
import { runningNode, scratchNode } from "../support/node.js";
import { isRunning, start, until } from "../support/processes.js";
import { checkOneEnd, checkOrdered } from "../support/promises.js";
import { cannot, lacks } from "../support/tools.js";

test.skipIf(lacks("socat")).each(["UNIX", "ABSTRACT"])(
  "the service says READY=1 on a %s notify socket, once it listens",
  async (kind) => {
    const node = scratchNode();
    const path = join(node.root, "notify");
    const manager = start(["socat", "-u", `${kind}-RECV:${path}`, "-"]);
    onTestFinished(() => void manager.child.kill());
    await until(() => readFileSync("/proc/net/unix", "utf8").includes(path));
    const heard = new Promise((resolve) =>
      manager.child.stdout.once("data", (text) => resolve([text, existsSync(node.operatorSocket)])),
    );

    await node.start({ env: { NOTIFY_SOCKET: kind === "UNIX" ? path : `@${path}` } });
    expect(await heard).toEqual(["READY=1", true]);
  },
);

test("a notify socket that is not there costs the service only a warning", async () => {
  const node = scratchNode();
  const service = await node.start({ env: { NOTIFY_SOCKET: join(node.root, "gone") } });
  await until(() => service.output.stderr.includes("could not tell systemd"));
  expect(await node.client.getStatus({})).toMatchObject({ pid: service.pid });
});

test.skipIf(cannot(process.geteuid() === 0, "run a system deployment"))(
  "while the system's service is away, jaah waits for it, gives up in the end, and starts no other",
  async () => {
    const node = systemNode(installForAll(), 'run_as = "nobody"\n');
    await node.start();
    await node.stop();
    const sockets = join(node.home, "sockets");
    expect(statSync(join(sockets, "system.toml")).mode & 0o777).toBe(0o644);
    const isWaiting = (command) => until(() => command.output.stderr.includes("Waiting for the system's"));

    const inVain = scratchNode().spawn("jaah", ["ps"], { env: { JAAH_HOME: sockets }, fakeClock: true });
    await isWaiting(inVain);
    await inVain.jump(limits.serviceStartMs);
    expect(await inVain.done).toMatchObject({ code: 1, stderr: expect.stringContaining("status jaahd") });
    expect(readdirSync(sockets)).toEqual(["system.toml"]);

    // An on-demand service in the state folder would run the queued sessions as root.
    const patient = node.spawn("jaah", ["ps"]);
    await isWaiting(patient);
    const service = await node.start();
    expect(await patient.done).toMatchObject({ code: 0 });
    expect(await node.client.getStatus({})).toMatchObject({ pid: service.pid });

    // A copy of the folder, as from a backup, is nobody's deployment.
    const copy = scratchNode();
    cpSync(join(node.home, "system.toml"), join(copy.home, "system.toml"));
    expect(await copy.jaah(["ps"])).toMatchObject({ code: 0 });
    expect(await copy.client.getStatus({})).toMatchObject({ onDemand: true });
    expect(existsSync(join(copy.home, "system.toml"))).toBe(false);
  },
);

test("where systemd-run is refused, the service starts without a scope, and doctor says what that means", async () => {
  const node = scratchNode();
  const runtimeDir = join(node.root, "run");
  mkdirSync(join(runtimeDir, "systemd/private"), { recursive: true });
  const refusal = `#!/bin/sh\necho "$@" >${node.root}/asked\necho "Failed to connect to bus" >&2\nexit 1\n`;
  writeFileSync(join(node.work, "systemd-run"), refusal, { mode: 0o755 });
  const env = { JAAH_NO_SCOPE: "", XDG_RUNTIME_DIR: runtimeDir, PATH: `${node.work}:${node.env.PATH}` };

  expect(await node.jaah(["doctor"], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/✓ service.*! lifetime/s),
  });
  expect(readFileSync(join(node.root, "asked"), "utf8")).toMatch(/--scope .*--on-demand\n$/);
});

test("what waits for a service in a scope has none of its variables, and leaves with it", async () => {
  const node = scratchNode();
  const runtimeDir = join(node.root, "run");
  mkdirSync(join(runtimeDir, "systemd/private"), { recursive: true });
  const noted = join(node.root, "session");
  const stub = `#!/bin/sh\ncut -d" " -f6 /proc/$$/stat >${noted}\nuntil [ "$1" = -- ]; do shift; done\nshift\nexec "$@"\n`;
  writeFileSync(join(node.work, "systemd-run"), stub, { mode: 0o755 });
  const env = { JAAH_NO_SCOPE: "", XDG_RUNTIME_DIR: runtimeDir, PATH: `${node.work}:${node.env.PATH}` };
  await node.jaah(["ps"], { env: { ...env, OTEL_EXPORTER_OTLP_HEADERS: "x-key=s3cret" } });

  const { pid } = await node.client.getStatus({});
  const sessionId = Number(readFileSync(noted, "utf8"));
  const waiters = readdirSync("/proc")
    .filter(Number)
    .flatMap((each) => statOf(Number(each)) ?? [])
    .filter((each) => each.sessionId === sessionId && ![each.pid, each.parentPid].includes(pid));
  expect(waiters.map((each) => readFileSync(`/proc/${each.pid}/environ`, "utf8"))).toEqual([""]);
  await node.jaah(["service", "stop"]);
  await until(() => !isRunning(waiters[0].pid));
});

test.each(["in a turn", "after its agent has left"])(
  "a host that is told to stop %s while no service answers spools at once",
  async (when) => {
    const node = await runningNode();
    const agent = node.agent({
      prompt: async (a) => {
        await a.gate("away");
        a.say("said with no service");
        a.note(process.pid);
        return a.data === "in a turn" ? a.cancelled : undefined;
      },
      afterTurn: () => process.exit(0),
      data: when,
    });
    const id = await node.launch(agent);
    const { host_pid } = await node.inState(id, "running");
    await node.stop();
    agent.release("away");
    const [agentPid] = await until(() => agent.notes().length > 0 && agent.notes());
    // The host knows of the exit only once it has reaped the agent.
    if (when !== "in a turn") await until(() => statOf(agentPid) === undefined);

    process.kill(host_pid, "SIGTERM");
    await until(() => !isRunning(host_pid), "the host to leave", limits.spoolAfterMs / 3);
    await node.start();
    const { events, end, of } = await node.ended(id);
    checkOrdered(events);
    checkOneEnd(events);
    expect(of("assistant_message").at(-1).data.text).toBe("said with no service");
    expect(end.cause).toBe(when === "in a turn" ? "closed" : "turn_complete");
  },
);
