import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll } from "vitest";
import { profileFor } from "../../services/shared/agents/registry.js";
import { type Stage, stageRealAgent } from "../support/real-agent.js";
import { whyNoSandbox } from "../support/sandbox.js";
import { kitOf } from "./kit.js";
import type { StagedUser } from "./scenarios/scenario.js";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "jaah-ci");
const installTimeoutMs = 900_000;

const folderOf = (agent: string): string => join(cache, "agents", agent);

/** The folders that hold an agent's commands and a Node that it runs on. */
export function agentFolders(agent: string): string[] {
  return [join(folderOf(agent), "bin"), join(folderOf(agent), "node_modules", ".bin"), dirname(recentNode())];
}

/** Installs an agent before the tests of this file or group, and gives the way to stage it in one of them. */
export function useAgent(agent: string): (user?: StagedUser) => Promise<Stage> {
  beforeAll(() => install(agent), installTimeoutMs);
  return async ({ asRoot, asOrdinaryUser, inContainers } = {}) => {
    const { binaries = {} } = await kitOf(agent);
    const nvm = { node: recentNode(), packages: join(folderOf(agent), "node_modules"), binaries };
    return stageRealAgent(
      agent,
      asOrdinaryUser ? { nvm } : { asRoot, inContainers, path: agentFolders(agent) },
    );
  };
}

function recentNode(): string {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  const fromCi = join(cache, "tools", "bin", "node");
  if (existsSync(fromCi)) return fromCi;
  throw new Error(
    `The agents need Node 22 or later. Run this on one, or let .ci/run install one at ${fromCi}.`,
  );
}

/** Installs the very versions that the profile tells users to install, unless they are there. */
async function install(agent: string): Promise<void> {
  const obstacle = whyNoSandbox();
  if (obstacle) throw new Error(obstacle);
  const { packages: more = [], binaries = {} } = await kitOf(agent);
  const packages = [...new Set([...(profileFor(agent).installCommand?.match(/\S+@[\d.]+/g) ?? []), ...more])];
  if (packages.length === 0) throw new Error(`Neither the profile nor the kit of ${agent} names a package.`);
  const folder = folderOf(agent);
  const receipt = join(folder, "installed");
  const wanted = JSON.stringify({ packages, binaries });
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === wanted) return;

  mkdirSync(join(folder, "bin"), { recursive: true });
  const flags = ["--prefix", folder, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"];
  const PATH = [dirname(recentNode()), process.env.PATH].join(delimiter);
  // Of two processes that install at once, the second waits and then finds nothing to do.
  await promisify(execFile)("flock", [join(folder, "lock"), "npm", "install", ...flags, ...packages], {
    env: { ...process.env, PATH },
  });
  for (const [command, path] of Object.entries(binaries)) {
    if (!existsSync(join(folder, "node_modules", path))) throw new Error(`${agent} has no ${path}.`);
    const link = join(folder, "bin", command);
    symlinkSync(join("..", "node_modules", path), `${link}.${process.pid}`);
    renameSync(`${link}.${process.pid}`, link);
  }
  writeFileSync(receipt, wanted);
}
