import { expect, onTestFinished, test } from "vitest";
import { guest } from "./shared-guest.js";

const MiB = 2 ** 20;
const runs = "/sys/fs/cgroup/system.slice/jaahd-runs.service";

/** It reads one endless line. */
const hog = "tail /dev/zero";

/** An agent that runs its prompt as a shell script, and says what that printed. */
const shellAgent = (name) =>
  guest.agent(name, {
    capabilities: { loadSession: true },
    "session/load": () => ({}),
    prompt: (a) => a.say(a.cp.spawnSync("bash", ["-c", a.text], { encoding: "utf8" }).stdout),
  });

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Through the API, since each start of `jaah` costs seconds here. */
function start(sessionId, agent, launch, options) {
  const fixed = { sessionId, argv: agent.split(" "), worktree: "/tmp", supervision: "SUPERVISION_TURN" };
  return guest.operate("StartSession", { launch: { ...fixed, ...launch } }, options);
}

async function summaryOf(id, home) {
  for (const kind of ["turn_start", "turn_end", "session_end"]) await guest.event(id, kind, home);
  const events = await guest.events(id, home);
  const dataOf = (kind) => events.filter((event) => event.kind === kind).map(({ data }) => data);
  return {
    said: dataOf("assistant_message").flatMap(({ text }) => text?.trim() ?? []),
    reasons: dataOf("error").map(({ reason }) => reason),
    end: dataOf("session_end").at(-1),
  };
}

test.each([
  ["plain", {}],
  ["sandboxed", { sandbox: true, allowWrite: ["/srv/agents"] }],
])(
  "a %s agent, its set-up and its checks are held to the limits, and cannot lift them",
  async (id, walls) => {
    const agent = await shellAgent(id);
    const cgroup = `${runs}/run-${id}-1`;
    const script = `
    echo max >${cgroup}/bounded/memory.max
    for way_out in ${runs}/unit ${cgroup} ${cgroup}/host; do echo 0 >$way_out/cgroup.procs; done
    ${hog}; echo "hog $?"
    perl -e 'for (1..100) { $pid = fork; last unless defined $pid; exit if !$pid; $n++ } print "forks $n\\n"; 1 while wait > 0'
    TIMEFORMAT='cpu %P'; { time timeout 2 yes >/dev/null; } 2>&1`;
    const isKilled = [`${hog}; test $? = 137`];
    const limits = { memory: "64M", cpus: 0.5, maxProcesses: 50 };
    await guest.sh(`install -d -m 777 /srv/${id}`);
    const launch = { prompt: script, worktree: `/srv/${id}`, limits, setup: isKilled, verify: isKilled };
    await start(id, agent, { ...launch, ...walls }, { user: "alice" });

    const { said, reasons, end } = await summaryOf(id);
    const [, forks, cpuPercent] =
      /^hog 137\nforks (\d+)\ncpu ([\d.]+)$/.exec(said[0]) ?? expect.fail(said[0]);
    expect(Number(forks)).toSatisfy((count) => count > 10 && count < 50);
    expect(Number(cpuPercent)).toSatisfy((percent) => percent > 10 && percent < 75);
    expect(new Set(reasons)).toEqual(new Set(["out_of_memory", "process_limit"]));
    expect(end).toMatchObject({ outcome: "settled", verified: true, resources: { sampled: false } });
    expect(end.message).toContain("the kernel killed 3 processes at the run's limit of 64M");
    expect(end.resources.peak_memory_bytes / MiB).toBeCloseTo(64, -1);
    expect(end.resources.cpu_ms).toBeGreaterThan(500);
    await guest.until(`test ! -e ${cgroup}`);
  },
);

test("limits outlast a restart, swap is no way round them, and a build of small parts dies before the agent", async () => {
  await guest.sh("fallocate -l 200M /swap; chmod 600 /swap; mkswap /swap; swapon /swap");
  onTestFinished(() => guest.sh("swapoff /swap; rm /swap"));
  const agent = await shellAgent("build");
  // Each part stays smaller than the agent. The pause lets the host see the shell, whose children inherit its rank.
  const script = `
    until [ -e /tmp/restarted ] && [ "$(cat /proc/$$/oom_score_adj)" -gt 0 ]; do sleep 0.3; done
    for part in {1..12}; do perl -e '$x = "x"; $x x= 10e6; sleep 600' >/dev/null 2>&1 & done
    wait -n; echo "part $?" >/tmp/build-outcome; sleep 600`;
  await start("build", agent, { prompt: script, limits: { memory: "100M", cpus: 2 } });
  await guest.event("build", "turn_start");

  expect((await guest.run("systemctl restart jaahd-runs")).code).not.toBe(0);
  await guest.sh("systemctl daemon-reload; systemctl restart jaahd; touch /tmp/restarted");

  expect(await guest.until("grep part /tmp/build-outcome")).toBe("part 137");
  expect((await guest.event("build", "error")).data.reason).toBe("out_of_memory");
  expect(await guest.sh(`cat ${runs}/run-build-1/bounded/memory.swap.current`)).toBe("0");

  // Only the cgroup knows the figures of a host that is killed.
  await guest.sh(`kill -KILL $(cat ${runs}/run-build-1/host/cgroup.procs)`);
  const { data } = await guest.event("build", "session_end");
  expect([data.cause, Math.round(data.resources.peak_memory_bytes / MiB / 10)]).toEqual(["host_lost", 10]);

  const limitsNow = `cd ${runs}/run-build-2/bounded; cat memory.max pids.max cpu.max`;
  const flags = "--max-processes 70 --cpus none --format quiet";
  const said = await guest.sh(`jaah resume build ${quoted(limitsNow)} ${flags}`);
  expect(said).toBe(`${100 * MiB}\n70\nmax 100000`);
  expect((await guest.operate("GetStatus")).resources).toEqual({});
});

test("a user's service in a delegated scope holds runs to the limits of config.toml", async () => {
  const home = "/home/bob/bounded";
  await guest.sh("loginctl enable-linger bob; systemctl start user@$(id -u bob)");
  onTestFinished(() => guest.sh("loginctl disable-linger bob; systemctl stop user@$(id -u bob)"));
  await guest.write(`${home}/config.toml`, '[resources]\nmemory = "64M"\ncpus = 1.5\n', { user: "bob" });
  const agent = await shellAgent("scoped");
  const script = `${hog}; echo "hog $?"; cat "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/../cpu.max"`;

  await guest.sh(
    `export JAAH_HOME=${home} XDG_RUNTIME_DIR=/run/user/$(id -u)
    jaah run ${quoted(script)} --session scoped -- ${agent}`,
    { user: "bob" },
  );

  expect(await summaryOf("scoped", home)).toMatchObject({
    said: ["hog 137\n150000 100000"],
    reasons: ["out_of_memory"],
  });

  // The test's own commands run in a unit of the system, which this user may not take a process from.
  const launch = { session_id: "by-hand", worktree: "/tmp", prompt: "true", argv: agent.split(" ") };
  await guest.write("/tmp/by-hand.json", JSON.stringify(launch));
  const host = await guest.run(`JAAH_HOME=${home} jaah-acp-host --launch /tmp/by-hand.json`, { user: "bob" });
  expect(host).toMatchObject({ code: 2, stderr: expect.stringContaining("systemd-run --user --scope") });
});

test("a delegated cgroup that is read-only means best effort, and refuses only a run with limits", async () => {
  const home = "/root/read-only";
  const properties = "-p Type=notify -p NotifyAccess=all -p Delegate=yes -p ProtectControlGroups=yes";
  await guest.sh(`systemd-run --unit read-only ${properties} --setenv JAAH_HOME=${home} jaahd`);
  onTestFinished(() => guest.sh("systemctl stop read-only"));
  const agent = await shellAgent("read-only");
  const run = (id, limits) => start(id, agent, { prompt: "echo hi", limits }, { socketDir: home });

  await run("free");
  await expect(run("limited", { memory: "1G" })).rejects.toThrow("no delegated cgroup that it can write");

  expect(await summaryOf("free", home)).toMatchObject({ said: ["hi"], end: { outcome: "settled" } });
});
