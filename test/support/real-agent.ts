import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { builtInProfiles, profileFor } from "../../services/shared/agents/registry.js";
import { kitOf } from "../agents/kit.js";
import { handOver, installLikeNvm, type NvmInstall, ordinaryPrefixes } from "../agents/ordinary-user.js";
import { flagsToShow, scratchPodman } from "../launchers/podman.js";
import { startMockModel } from "./model/mock-model.js";
import { scratchNode } from "./node.js";
import { jsonLines, repository, until } from "./processes.js";
import { openSandbox } from "./sandbox.js";

/** The agents of other makers that have a built-in profile. */
export const realAgents = builtInProfiles
  .filter(({ installCommand }) => installCommand)
  .map(({ name }) => name);

const agentDeadlineMs = 120_000;

export const readLines = (path: string) => jsonLines(readFileSync(path, "utf8"));

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/**
 * A scratch node whose programs run in a sandbox beside the mock model. It has a user's home with git settings,
 * and its work folder is a repository with `notes.txt`. `path` holds the agent's command; by default Gemini's.
 * With `inContainers` its `podman` has an image, in which the agent is mounted.
 * With `nvm` an ordinary user runs it all, whose service may not answer this process: use `jaah` and the events.
 */
export async function stageRealAgent(
  agent: string,
  {
    asRoot = false,
    inContainers = false,
    path = [`${repository}node_modules/.bin`],
    nvm = undefined as NvmInstall | undefined,
  } = {},
) {
  const kit = await kitOf(agent);
  const profile = profileFor(agent);
  const podman = inContainers ? scratchPodman() : undefined;
  const sandbox = await openSandbox({ asRoot, netOnly: inContainers });
  const model = await startMockModel(await sandbox.listen(), kit);
  // These hooks run last to first, so the node has been torn down by then.
  onTestFinished(async () => {
    const survivors = await until(() => sandbox.processes().length === 0, "", 5000).then(
      () => [],
      sandbox.processes,
    );
    model.close();
    await sandbox.close();
    expect(survivors, "processes that outlived the test").toEqual([]);
  });

  const PATH = [...path, dirname(process.execPath), process.env.PATH].join(delimiter);
  const prefixes = nvm && ordinaryPrefixes(sandbox);
  const node = scratchNode({
    config: podman
      ? `${kit.config ?? ""}\n${podman.config({ network: "host", args: flagsToShow(path) })}`
      : kit.config,
    prefix: prefixes?.runtime ?? sandbox.enter,
    nodePath: nvm && "node",
    env: { PATH, LANG: "C.UTF-8", TZ: "UTC" },
  });
  const { root, work: worktree, env } = node;
  const userHome = join(root, "user");
  Object.assign(env, { HOME: userHome, TMPDIR: join(root, "tmp") });
  mkdirSync(env.TMPDIR);
  writeFiles(userHome, { ".config/git/config": "[user]\nname = Ada Tester\nemail = ada@example.com\n" });
  writeFiles(worktree, { "notes.txt": "first\nold\nlast\n" });
  if (nvm) {
    env.PATH = [installLikeNvm(userHome, nvm), "/usr/local/bin", "/usr/bin", "/bin"].join(delimiter);
    handOver(root);
    onTestFinished(async () => void (await node.jaah(["service", "stop"])));
  }
  function git(...args: string[]): string {
    const [command, ...words] = [...(prefixes?.command ?? []), "git", ...args];
    return execFileSync(command, words, { env, cwd: worktree, encoding: "utf8" });
  }
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("commit", "--quiet", "--message=Start");

  /** Runs `jaah`, fails unless it exits with `code`, and gives its stdout. */
  async function jaah(args: string[], { input = "", code = 0 } = {}): Promise<string> {
    const ended = await node.jaah(args, { input });
    expect(ended.code, `jaah ${args[0]}: ${ended.stderr}${ended.stdout.slice(-3000)}`).toBe(code);
    return ended.stdout;
  }

  /** How the agent is started: a login may differ from a key. */
  const start = { model: kit.model, env: {} };
  const baseUrl = model.url + new URL(profile.gateway?.baseUrl ?? model.url).pathname.replace(/\/$/, "");
  return {
    agent,
    profile,
    kit,
    baseUrl,
    node,
    root,
    userHome,
    worktree,
    sandbox,
    podman,
    model,
    git,
    jaah,
    events: node.events,

    /** Waits for an event, for as long as a slow agent may take to start. It fails if the session ends without. */
    async event(sessionId: string, kind: string, test = (_event) => true) {
      const hasCome = async () => {
        const { state, message } = await node.session(sessionId);
        if (node.events(sessionId).some((event) => event.kind === kind && test(event))) return true;
        if (state === "ended") throw new Error(`${sessionId} has ended with no ${kind}: ${message}`);
        return false;
      };
      await until(hasCome, `${kind} in ${sessionId}`, agentDeadlineMs);
      return node.event(sessionId, kind, test);
    },

    /** A session's events so far, without those that only say that an item is under way. */
    finished: (sessionId: string, kind?: string) =>
      node
        .events(sessionId)
        .filter((event) => event.status !== "in_progress" && (!kind || event.kind === kind)),

    /** The flags of a run of this agent under this session id. Without `offline` it is as quiet as its profile makes it. */
    flags: (sessionId: string, { offline = true } = {}): string[] => [
      ...["--agent", agent, "--session", sessionId],
      ...(start.model ? ["--model", start.model] : []),
      ...Object.entries({ ...(offline && kit.offline), ...start.env }).flatMap(([name, value]) => [
        "--env",
        `${name}=${value}`,
      ]),
    ],

    /** Adds an account of the mock model, and gives its key. With `loginDir` that key is for the caller to put there. */
    async addAccount(slug: string, loginDir?: string): Promise<string> {
      const key = `fake-${randomBytes(12).toString("hex")}`;
      if (loginDir) {
        start.model = kit.login?.model ?? kit.model;
        start.env = kit.login?.env ?? {};
      }
      const flags = [
        "--provider",
        agent,
        ...(loginDir && kit.login?.hasAddress ? [] : ["--base-url", baseUrl]),
        ...(loginDir ? ["--login-dir", loginDir] : []),
      ];
      await jaah(["accounts", "add", slug, ...flags], { input: key });
      return key;
    },
  };
}

export type Stage = Awaited<ReturnType<typeof stageRealAgent>>;
