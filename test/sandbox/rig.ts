// A node in each way of deploying it, and an agent whose prompt is a shell script.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { asUser, isRoot } from "../security/callers.js";
import { installForAll } from "../security/installation.js";
import { scratchNode } from "../support/node.js";
import { repository, start, until } from "../support/processes.js";
import { scriptedAgent } from "../support/scripted-agent.js";
import { cannot, lacks } from "../support/tools.js";

export const cannotRun = lacks("bwrap") || cannot(isRoot, "act as other users, which takes root");

export const deployments = ["one user", "system"];

const ordinaryUid = 54321;
const nobody = 65534;

/** Gives the function that makes nodes, from a copy of the programs that lasts as long as the file's tests. */
export function useNodes() {
  const installation = cannotRun ? undefined : installForAll(afterAll);
  return (deployment = "one user", options = {}) => sandboxNode(installation, deployment, options);
}

export const shellAgent = {
  capabilities: {
    loadSession: true,
    sessionCapabilities: { additionalDirectories: {} },
    mcpCapabilities: { http: true },
  },
  "session/load": () => ({}),
  prompt: async (a) => {
    const env = { ...process.env, CONTROL: a.control.url, GIVEN_KEY: a.key };
    // The runtime may put words of its own around a prompt.
    const script = /^run: (.*)/m.exec(a.text)?.[1] ?? a.text;
    const { stdout } = a.cp.spawnSync("bash", ["-c", `exec 2>&1\n${script}`], { env, encoding: "utf8" });
    a.say(stdout || "nothing");
  },
};

/** `deployment` may also be "root": one user, who is root. */
async function sandboxNode(
  { folder, execPath },
  deployment,
  { config = "", PATH = "/usr/bin:/bin", wrapper = [] },
) {
  const uid = { "one user": ordinaryUid, system: nobody, root: 0 }[deployment];
  const asOwner = deployment === "root" ? [] : asUser(uid);
  const relay = deployment === "one user" ? operatorRelay(execPath, asOwner) : undefined;
  const fromCopy = 'node=$1 name=$(basename "$3"); shift 3; exec "$node" "$0/dist/$name" "$@"';
  const system = '[system]\nsocket_dir = "sockets"\nrun_as = "nobody"\noperator_group = "daemon"\n';
  const node = scratchNode({
    config: config + (deployment === "system" ? system : ""),
    socketDir: deployment === "root" ? undefined : "sockets",
    prefix: [...wrapper, ...(relay ? asOwner : []), "sh", "-c", fromCopy, folder, execPath],
    env: { PATH },
  });
  const [userHome, agents] = [join(node.root, "user"), join(node.root, "agents")];
  node.env.HOME = userHome;
  for (const path of [userHome, agents]) mkdirSync(path);
  chmodSync(node.root, 0o755);
  execFileSync("chown", ["-R", `${uid}:${uid}`, ...(relay ? [node.root] : [userHome, agents, node.work])]);
  if (deployment === "system") chmodSync(node.root, 0o1777);
  await relay?.open(node.home);

  /** Runs a script outside any sandbox, as the user of the runs, in the work folder. */
  const sh = (script) =>
    execFileSync(...argvOf([...asOwner, "bash", "-ec", script]), {
      cwd: node.work,
      env: { ...node.env, ROOT: node.root },
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  let count = 0;
  function agent(script = shellAgent) {
    const made = scriptedAgent(join(agents, `agent-${++count}.mjs`), script);
    return { ...made, argv: [execPath, join(folder, "test/support/scripted-agent.mjs"), made.argv[2]] };
  }
  const { launch } = node;
  const startInside = (script, more = {}, given = agent()) =>
    launch(given, {
      prompt: script,
      sandbox: true,
      ...more,
      allow_write: [agents, ...(more.allow_write ?? [])],
      env: { ROOT: node.root, ...more.env },
    });
  async function outcomeOf(id) {
    const ended = await node.ended(id);
    return { ...ended, id, said: (await node.session(id)).final_message?.trim() };
  }
  const service = await node.start();
  return Object.assign(node, {
    uid,
    service,
    execPath,
    installed: folder,
    userHome,
    /** For `jaah`, which in the system deployment runs as root on a repository of `run_as`. */
    operatorEnv:
      deployment === "system" ? { JAAH_HOME: join(node.home, "sockets"), SUDO_UID: String(uid) } : {},
    sh,
    agent,
    startInside,
    outcomeOf,
    /** Has the agent run a script in a sandbox. Gives the session's end, and in `said` the script's output. */
    inside: async (script, more, given) => outcomeOf(await startInside(script, more, given)),
    async again(sessionId, prompt, more = {}) {
      await node.client.resumeSession({ sessionId, prompt, ...more });
      return outcomeOf(sessionId);
    },
  });
}

const argvOf = ([command, ...args]) => [command, args];

/** Root is no operator of another user's service, so the test calls through a process of that user's. */
function operatorRelay(execPath, asOwner) {
  const folder = mkdtempSync(join(tmpdir(), "jaah-relay-"));
  const children = [];
  onTestFinished(() => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  return {
    async open(home) {
      chmodSync(folder, 0o777);
      execFileSync("cp", [`${repository}test/security/relay.mjs`, folder]);
      symlinkSync(home, join(folder, "state"));
      symlinkSync(folder, join(home, "sockets"));
      children.push(
        start([...asOwner, execPath, join(folder, "relay.mjs"), folder, join(folder, "state"), "relay"])
          .child,
      );
      await until(() => existsSync(join(folder, "pid")), "the relay");
    },
  };
}

/** A repository with the file `a`, whose user has a name. */
export const withRepository = `git init -qb main; git config user.name Ada; git config user.email ada@example.com
  seq 20 > a; git add .; git commit -qm first`;

/** For an agent's script: prints its first word if the command that follows works. */
export const canDo = 'can() { what=$1; shift; if (eval "$*") >/dev/null 2>&1; then echo "$what"; fi; }';
