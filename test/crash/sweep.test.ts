import { randomInt } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemClock } from "../../services/shared/base/clock.js";
import { allPids, credentialsOf, isAlive, statOf } from "../../services/shared/linux/proc.js";
import { killAll } from "../../services/shared/linux/sweep.js";
import { asUser, isRoot } from "../security/callers.js";
import { runningNode } from "../support/node.js";
import { isRunning, kill, repository, start, until } from "../support/processes.js";
import { checkNoSurvivors } from "../support/promises.js";
import { cannot, lacks } from "../support/tools.js";

const cannotSwitchUser = cannot(isRoot, "act as other users, which takes root");

/** A user with no process, whose processes the test kills when it ends. */
function scratchUser() {
  const uid = randomInt(2 ** 20, 2 ** 30);
  const processes = () =>
    allPids()
      .flatMap((pid) => (credentialsOf(pid)?.uid === uid ? (statOf(pid) ?? []) : []))
      .filter(({ zombie }) => !zombie);
  expect(processes()).toEqual([]);
  onTestFinished(() => killAll(systemClock, processes));
  return { prefix: asUser(uid), processes };
}

/** An agent that starts a daemon, and then works until it is cancelled. */
const startsDaemon = (argv) => ({
  data: argv,
  prompt: (a) => {
    a.cp.spawn(a.data[0], a.data.slice(1), { detached: true, stdio: "ignore", cwd: "/" });
    return a.cancelled;
  },
});

test("a sweep kills none until it has stopped all, a latecomer too", async () => {
  const children = [1, 2, 3].map(() => start(["sleep", "120"]).child);
  const targets = children.map(({ pid }) => statOf(pid));
  const signals = vi.spyOn(process, "kill");
  onTestFinished(() => signals.mockRestore());
  let shown = 1;

  const survivors = await killAll(systemClock, () => targets.slice(0, ++shown).filter(isAlive));

  const each = (signal) => children.map(({ pid }) => [pid, signal]);
  expect(signals.mock.calls.slice(0, 6)).toEqual([...each("SIGSTOP"), ...each("SIGKILL")]);
  expect(survivors).toEqual([]);
});

/** A deep tree is slow to walk, and all of it forks meanwhile. It gives up by itself, in case this test is killed. */
const forkingDaemon = `
  $end = time + 120;
  for (1..400) { last if fork }
  while (time < $end) { fork; select(undef, undef, undef, 0.1) }`;

test.skipIf(cannotSwitchUser || lacks("perl")).each([
  ["its host is killed", (_, { host_pid }) => kill(host_pid), "host_lost"],
  ["it is closed", (node, { session_id }) => node.close(session_id), "closed"],
])("a daemon that forks every 100 ms up to 500 processes leaves none when %s", async (_, act, cause) => {
  const node = await runningNode();
  const user = scratchUser();
  const argv = [...user.prefix, "prlimit", "--nproc=500", "perl", "-e", forkingDaemon];
  const id = await node.launch(node.agent(startsDaemon(argv)));
  await until(() => user.processes().length >= 400);

  await act(node, await node.session(id));

  const { end } = await node.ended(id);
  expect([end.cause, end.survivors, user.processes().length]).toEqual([cause, [], 0]);
});

test.skipIf(cannotSwitchUser)("a process that cannot be killed is named in session_end", async () => {
  const node = await runningNode({ prefix: ["setpriv", "--bounding-set=-kill", "--inh-caps=-kill"] });
  const user = scratchUser();
  const id = await node.launch(node.agent(startsDaemon([...user.prefix, "sleep", "120"])));
  const { pid } = await until(() => user.processes().find(({ comm }) => comm === "sleep"));

  await node.close(id);

  const { end } = await node.ended(id);
  expect([end.survivors, isRunning(pid)]).toEqual([[{ pid, name: "sleep" }], true]);
  expect(end.message).toContain(`could not be killed, and may still run: "sleep" (pid ${pid})`);
});

test("a kernel that lists no children has its daemons found by their parents' pids", async () => {
  const node = await runningNode();
  const agent = node.agent({
    prompt: (a) => {
      // With its marker reset, only the host's walk of its tree finds it.
      const line = "(setsid prlimit --locks=unlimited sleep 120 >/dev/null 2>&1 & echo $!)";
      a.note(Number(a.cp.execSync(line, { stdio: ["ignore", "pipe", "ignore"] })));
      a.say("Done.");
    },
  });
  const env = { NODE_OPTIONS: `--import=${repository}test/crash/no-children-files.mjs` };
  const host = node.host(agent, {}, { env });

  expect((await node.ended(host.id)).end).toMatchObject({ outcome: "settled", survivors: [] });
  expect((await host.done).stderr).toContain("no children file");
  checkNoSurvivors(agent.notes());
});
