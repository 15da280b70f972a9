import { resolve } from "node:path";
import { create } from "@bufbuild/protobuf";
import type { Duration } from "@bufbuild/protobuf/wkt";
import type { Command } from "commander";
import { type Launch, LaunchSchema, type McpServer } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { builtInProfiles } from "../../shared/agents/registry.js";
import { limits } from "../../shared/base/limits.js";
import { readTextFile } from "../../shared/base/text-file.js";
import { withChanges } from "../../shared/launch/changes.js";
import { anchorPaths } from "../../shared/launch/file.js";
import { readMcpConfig } from "../mcp-config/read.js";
import { asUsageError, UsageError } from "../terminal/exit.js";
import { note } from "../terminal/output.js";
import { addChangeableFlags, type ChangeableFlags, changesFromFlags } from "./changeable-flags.js";
import { commaSeparated, duration, nonEmpty, pairsOf, repeated } from "./flags.js";
import { addSandboxFlags, type SandboxFlags, withSandboxFlags } from "./sandbox-flags.js";

/** The flags that say which agent runs, where and under which guards, whatever it is then asked. */
export interface LaunchFlags extends ChangeableFlags, SandboxFlags {
  agent?: string;
  charter?: string;
  cwd?: string;
  addDir?: string[];
  worktree?: boolean;
  base?: string;
  setup?: string[];
  setupTimeout?: Duration;
  mcpConfig?: string;
  label?: string[];
  askBefore?: string[];
  launcher?: string;
  container?: string;
}

const agentNames = builtInProfiles.map(({ name }) => name).join(", ");

export function addLaunchFlags(command: Command): Command {
  command
    .optionsGroup("Agent and place:")
    .option("--agent <name>", `${agentNames}, or one from config.toml (default: the account's)`, nonEmpty)
    .option("--charter <file>", "standing instructions", nonEmpty)
    .option("--cwd <dir>", "where the agent works (default: here)", nonEmpty)
    .option("--add-dir <dir>", "a further root (repeatable)", repeated)
    .option("--worktree", "work in a new git worktree, on the branch jaah/<session id>")
    .option("--base <ref>", "the commit, branch or tag that the worktree starts at (default: HEAD)", nonEmpty)
    .option("--setup <command>", "a shell command to run before the agent starts (repeatable)", repeated)
    .option("--setup-timeout <duration>", "the time for each of those (default: 30m)", duration)
    .option("--container <image>", "run the host and its agent in a container of this image", nonEmpty)
    .option("--launcher <name>", "start the host by this launcher of config.toml, as in a VM", nonEmpty)
    .option("--mcp-config <file>", "MCP servers, from the file of an editor or an agent", nonEmpty)
    .option("--label <key=value>", "group runs (repeatable)", repeated);
  addSandboxFlags(command);
  return addChangeableFlags(command).option(
    "--ask-before <families>",
    "ask before commands of: publish, install, remote_exec, credential, destructive_vcs, fetch",
    commaSeparated,
  );
}

/** Lays flags and the agent's command over a launch. Relative paths start at the caller's folder. */
export async function launchFromFlags(
  flags: LaunchFlags,
  argv: string[],
  base: Launch = create(LaunchSchema, { worktree: "." }),
): Promise<Launch> {
  const launch: Launch = {
    ...withSandboxFlags(withChanges(base, changesFromFlags(flags)), flags),
    provider: flags.agent ?? base.provider,
    argv: argv.length > 0 ? argv : base.argv,
    worktree: flags.cwd ?? base.worktree,
    additionalDirs: [...base.additionalDirs, ...(flags.addDir ?? [])],
    createWorktree: flags.worktree ?? base.createWorktree,
    base: flags.base ?? base.base,
    setup: [...base.setup, ...(flags.setup ?? [])],
    setupTimeout: flags.setupTimeout ?? base.setupTimeout,
    launcher: flags.launcher ?? (flags.container ? "" : base.launcher),
    container: flags.container ?? (flags.launcher ? "" : base.container),
    labels: { ...base.labels, ...pairsOf("--label", flags.label) },
    askBefore: flags.askBefore ?? base.askBefore,
  };
  if (launch.provider === "" && launch.argv.length === 0 && launch.accounts.length === 0) {
    throw new UsageError(`name an agent with --agent (${agentNames}), or give its command (argv) after --`);
  }
  if (flags.charter !== undefined) {
    launch.charter = await readTextFile(flags.charter, limits.promptBytes).catch(asUsageError);
    launch.charterPath = "";
  }
  if (flags.mcpConfig !== undefined) {
    launch.mcpServers = [...base.mcpServers, ...(await mcpServersIn(flags.mcpConfig, launch))];
  }
  return anchorPaths(launch, resolve());
}

async function mcpServersIn(path: string, { worktree, createWorktree }: Launch): Promise<McpServer[]> {
  const options = { env: process.env, folder: resolve(worktree), createsWorktree: createWorktree };
  const { servers, warnings, secrets } = await readMcpConfig(path, options).catch(asUsageError);
  for (const warning of warnings) note(`jaah: warning: ${warning}`);
  // As variables of the caller's they are sent with the others that the servers name.
  Object.assign(process.env, secrets);
  return servers;
}
