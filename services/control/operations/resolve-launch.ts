import { join } from "node:path";
import { type CustomProfile, type Launch, Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { Profile } from "../../shared/agents/profile/profile.js";
import { builtInProfiles } from "../../shared/agents/registry.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { guestFolderOf, hasGuest } from "../../shared/launch/guest.js";
import { inlineFiles } from "../../shared/launch/inline-files.js";
import { invalidLaunch } from "../../shared/launch/invalid.js";
import { realOf } from "../../shared/linux/real-paths.js";
import type { Accounts } from "../accounts/accounts.js";
import { checkSchema } from "../result-schema/check.js";
import { type RunUser, workDirOf } from "../run-user/run-user.js";
import type { Sessions } from "../store/sessions.js";
import { checkFit } from "./launch-fit.js";

export interface ResolveOptions {
  accounts: Accounts;
  runUser: RunUser;
  customProfiles: CustomProfiles;
}

type CustomProfiles = ReadonlyMap<string, CustomProfile>;

/** An account may say which agent runs, and an agent's entry in config.toml which accounts and model it has. */
export function withDefaults({ accounts, customProfiles }: ResolveOptions, launch: Launch): Launch {
  const namesAgent = launch.provider !== "" || launch.argv.length > 0;
  const provider = namesAgent ? launch.provider : providerOf(accounts, launch.accounts);
  const custom = customProfiles.get(provider);
  return {
    ...launch,
    provider,
    accounts: launch.accounts.length > 0 ? launch.accounts : (custom?.accounts ?? []),
    model: launch.model || (custom?.model ?? ""),
  };
}

function providerOf(accounts: Accounts, slugs: string[]): string {
  if (slugs.length === 0) return "";
  const provider = slugs.map((slug) => accounts.get(slug)?.provider).find(Boolean);
  if (provider) return provider;
  const missing = slugs.find((slug) => accounts.get(slug) === undefined);
  if (missing) throw invalidLaunch("accounts", `there is no account ${JSON.stringify(missing)}`);
  throw invalidLaunch("accounts", `${slugs[0]} is for any agent, so name one`);
}

/** Fills in a launch from its files and its profile, and refuses one that this node cannot run. */
export async function resolveLaunch(
  options: ResolveOptions & { sessions: Sessions },
  launch: Launch,
  profile: Profile,
): Promise<Launch> {
  const { accounts, runUser, customProfiles } = options;
  const supervision = launch.supervision || Supervision.TASK;
  const argv = launch.argv.length > 0 ? launch.argv : profile.command;
  if (argv.length === 0) throw noCommand(customProfiles, launch.provider);
  checkFit(accounts, launch, customProfiles.get(launch.provider));

  await needFolder(runUser, "worktree", launch.worktree);
  for (const folder of launch.additionalDirs) await needFolder(runUser, "additional_dirs", folder);
  const prompt = launch.promptPath ? await read(runUser, "prompt_path", launch.promptPath) : launch.prompt;
  const charter = launch.charterPath
    ? await read(runUser, "charter_path", launch.charterPath)
    : launch.charter;
  if (prompt.trim() === "" && supervision !== Supervision.INTERACTIVE) {
    throw invalidLaunch(launch.promptPath ? "prompt_path" : "prompt", "the prompt is empty");
  }
  const whole = await inlineFiles(launch, (path, maxBytes) => readBytesAs(runUser, path, maxBytes));
  if (whole.resultSchema) await checkSchema(whole.resultSchema);
  const resolved = { ...whole, runtime: "acp", supervision, argv, prompt, charter };
  const { stateDir } = options.sessions.folders;
  const hostFolder = hasGuest(launch)
    ? guestFolderOf(workDirOf(realOf(stateDir), launch.sessionId))
    : workDirOf(stateDir, launch.sessionId);
  return withOwnCheck(resolved, profile, hostFolder);
}

/** With a worktree, that check would seem to vouch for a result that it never saw. */
function withOwnCheck(launch: Launch, { ownCheck }: Profile, workDir: string): Launch {
  const { verify, createWorktree, supervision } = launch;
  if (!ownCheck || verify.length > 0 || createWorktree || supervision === Supervision.INTERACTIVE)
    return launch;
  const { command, env } = ownCheck(join(workDir, "scratch"));
  return { ...launch, verify: [command], env: { ...launch.env, ...env } };
}

function noCommand(customProfiles: CustomProfiles, provider: string): Error {
  if (provider === "") return invalidLaunch("argv", "is required, unless provider names a known agent");
  if (customProfiles.has(provider)) {
    const isBuiltIn = builtInProfiles.some(({ name }) => name === provider);
    const advice = isBuiltIn
      ? `add extends = "${provider}" to build on the built-in profile`
      : "give it one, or extends";
    return invalidLaunch("provider", `[agents.${provider}] in config.toml has no command; ${advice}`);
  }
  const known = [...builtInProfiles.map(({ name }) => name), ...customProfiles.keys()].join(", ");
  return invalidLaunch(
    "provider",
    `${JSON.stringify(provider)} is none of the known agents (${known}); name one, or give a command`,
  );
}

async function needFolder(runUser: RunUser, field: string, path: string): Promise<void> {
  if (await runUser.isDirectory(path)) return;
  throw invalidLaunch(
    field,
    `${path} is not a folder${runUser.name ? ` that ${runUser.name} can enter` : ""}`,
  );
}

/** A child process reads it, so the kernel checks that user's rights. A pipe would hold the launch up. */
async function readBytesAs(runUser: RunUser, path: string, maxBytes: number): Promise<Buffer> {
  const [mode = "", size] = (
    await runUser.exec(["stat", "--dereference", "--format=%A %s", "--", path], limits.childCommandMs)
  ).split(" ");
  if (!mode.startsWith("-")) throw new Error(`${path}: it is not a regular file`);
  if (Number(size) > maxBytes) throw new Error(`${path}: it is larger than the limit of ${maxBytes} bytes`);
  return Buffer.from(await runUser.exec(["base64", "--wrap=0", "--", path], limits.childCommandMs), "base64");
}

function read(runUser: RunUser, field: string, path: string): Promise<string> {
  return runUser.readText(path, limits.promptBytes).catch((error: unknown) => {
    throw invalidLaunch(field, messageOf(error));
  });
}
