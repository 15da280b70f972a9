import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { JsonObject } from "@bufbuild/protobuf";
import { type Account, AuthKind } from "../../gen/jaah/runtime/v1/account_pb.js";
import type { Launch, McpServer } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { AttemptTrace, HostAttachResponse } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { withAuthenticate } from "../../services/shared/agents/custom.js";
import { placeholderKey } from "../../services/shared/agents/profile/model-services.js";
import type {
  AuthenticateCall,
  GatewayRoute,
  Profile,
  Setup,
  SetupContext,
} from "../../services/shared/agents/profile/profile.js";
import { isObject, someString } from "../../services/shared/base/json.js";
import { allowListed, type Environment } from "../../services/shared/launch/environment.js";
import { valuesOf, withVariables } from "../../services/shared/launch/passed-env.js";
import { layoutOf } from "../../services/shared/sandbox/layout.js";
import { bypassingProxyOnLoopback } from "../mcp/proxy-bypass.js";
import { writeWithoutLinks } from "./home-files.js";

/** How one agent process is started and signed in. */
export interface AgentPlan {
  launch: Launch;
  /** Replaced when an unknown agent names itself as a known one. */
  profile: Profile;
  argv: string[];
  env: Environment;
  /** The launch's, with the values of their variables. */
  mcpServers: McpServer[];
  /** The launch's model under the agent's id for it, if the command or the variables choose it already. */
  presetModel?: string;
  usesGateway: boolean;
  /** It may hold the key. */
  authenticate?: AuthenticateCall;
  sessionMeta?: JsonObject;
  trace?: AttemptTrace;
  /** The agent's own session to reopen. */
  reopen?: string;
}

export interface PlanOptions {
  attachment: HostAttachResponse;
  launch: Launch;
  profile: Profile;
  key?: string;
  /** Starts the gateway, and gives its address. */
  startGateway(route: GatewayRoute, key: string): Promise<string>;
}

/** The run's own variables, without what a profile adds for its agent. */
export function runEnvironment(attachment: HostAttachResponse, launch: Launch): Environment {
  return {
    ...inheritedBy(launch, attachment),
    ...valuesOf(launch.passEnv, attachment.passedEnv),
    ...launch.env,
  };
}

/** A sandbox has none of the caller's folders, and a guest has variables of its own. */
function inheritedBy({ sandbox }: Launch, { callerEnv, workDir, isGuest }: HostAttachResponse): Environment {
  if (isGuest) return callerEnv;
  const inherited = allowListed(callerEnv);
  if (!sandbox) return inherited;
  const kept = Object.entries(inherited).filter(([name]) => !name.startsWith("XDG_"));
  return { ...Object.fromEntries(kept), HOME: layoutOf(workDir).home, TMPDIR: "/tmp" };
}

/** Decides the agent's command and variables, and lays out its private home. No key goes into any of them. */
export async function planAgent(options: PlanOptions): Promise<AgentPlan> {
  const { attachment, launch, key } = options;
  const { account, passedEnv } = attachment;
  const profile = launch.authenticate
    ? withAuthenticate(options.profile, launch.authenticate)
    : options.profile;
  if (key !== undefined && profile.key.delivery === "none") {
    throw new Error(`this agent has no known way to take the key of account ${account?.slug}`);
  }
  const gatewayUrl =
    key !== undefined && profile.gateway
      ? await options.startGateway(routeOf(profile.gateway, account), key)
      : undefined;

  const inherited = inheritedBy(launch, attachment);
  const given = { ...valuesOf(launch.passEnv, passedEnv), ...launch.env };
  const context: SetupContext = {
    env: runEnvironment(attachment, launch),
    home: homeOf(launch, attachment),
    ownFolder: join(attachment.workDir, "home"),
    baseUrl: gatewayUrl ?? account?.baseUrl,
    asking: launch.askBefore.length > 0,
    sandboxed: launch.sandbox,
    model: launch.model || undefined,
    maxCostUsd: gatewayUrl === undefined ? costLeftFor(launch, attachment) : undefined,
  };
  const setup = profile.setup?.(context) ?? {};
  await writeHome(context, setup.files ?? {}, attachment.customProfile !== undefined);
  for (const [name, content] of Object.entries((launch.sandbox && setup.sandboxHomeFiles) || {}))
    writeWithoutLinks(layoutOf(attachment.workDir).home, name, content);

  const usesGateway = gatewayUrl !== undefined;
  const plan: AgentPlan = {
    launch,
    profile,
    argv: [...argvOf(launch, profile, setup), ...(setup.args ?? [])],
    env: bypassingProxyOnLoopback({ ...inherited, ...setup.env, ...given, ...setup.forcedEnv }, usesGateway),
    mcpServers: launch.mcpServers.map((server) => withVariables(server, passedEnv)),
    presetModel: setup.model ?? (profile.modelFlag === undefined ? undefined : context.model),
    usesGateway,
    // The gateway replaces the placeholder. The service starts no sandbox for an agent that needs the key itself.
    authenticate: signInOf(profile, setup, key !== undefined && launch.sandbox ? placeholderKey : key),
    sessionMeta:
      (setup.sessionMeta || launch.sessionMeta) &&
      (merged(setup.sessionMeta, launch.sessionMeta) as JsonObject),
    trace: attachment.trace,
    reopen: attachment.reopenSessionRef,
  };
  const told = [plan.argv, plan.env, plan.sessionMeta, setup.authenticate, setup.files];
  if (context.home?.kind === "login")
    requireTold(told, context.home.path, `the login folder of account ${account?.slug}`);
  if (gatewayUrl !== undefined) requireTold(told, gatewayUrl, "the gateway's address", "{gateway}");
  else if (context.baseUrl) requireTold(told, context.baseUrl, `the base URL of account ${account?.slug}`);
  return plan;
}

function routeOf({ baseUrl, keyHeader }: GatewayRoute, account: Account | undefined): GatewayRoute {
  return { baseUrl: account?.baseUrl ?? baseUrl, keyHeader: account?.keyHeader || keyHeader };
}

/** An agent's own total goes on over a resume, so only what it has not counted is taken off. */
function costLeftFor({ limits }: Launch, { spent }: HostAttachResponse): number | undefined {
  if (limits?.maxCostUsd === undefined) return undefined;
  const unknownToAgent = (spent?.budgetCostUsd ?? 0) - (spent?.costUsd ?? 0);
  return limits.maxCostUsd - Math.max(0, unknownToAgent);
}

/** An agent that does not get the value would use the caller's own login, or send the key to its default address. */
function requireTold(told: unknown[], value: string, what: string, howToWrite: string = value): void {
  if (someString(told, (text) => text.includes(value))) return;
  throw new Error(`this agent has no known way to take ${what}; give it ${howToWrite} in env or argv`);
}

function homeOf({ sandbox }: Launch, { account, workDir }: HostAttachResponse): SetupContext["home"] {
  if (account === undefined) return undefined;
  const ownFolder = join(workDir, "home");
  if (account.authKind !== AuthKind.LOGIN) return { path: ownFolder, kind: "private" };
  return { path: sandbox ? ownFolder : (account.loginDir ?? ""), kind: "login" };
}

async function writeHome(
  { home, ownFolder }: SetupContext,
  files: Record<string, string>,
  isCustom: boolean,
): Promise<void> {
  const hasFiles = Object.keys(files).length > 0;
  if (home?.kind === "login" && hasFiles)
    throw new Error("this agent's profile has files, which would overwrite those of a login's folder");
  // A profile from config.toml may name the folder without writing to it.
  if (home?.kind === "private" || hasFiles || isCustom)
    await mkdir(ownFolder, { recursive: true, mode: 0o700 });
  for (const [name, content] of Object.entries(files)) writeWithoutLinks(ownFolder, name, content);
}

function argvOf(
  launch: Launch,
  { command, modelFlag, addDirFlag }: Profile,
  { fillCommand }: Setup,
): string[] {
  const { argv, model, additionalDirs } = launch;
  // Only the profile's own words have markers.
  const words = argv.map((word, index) =>
    fillCommand && word === command[index] ? fillCommand(word) : word,
  );
  const roots = addDirFlag === undefined ? [] : additionalDirs.flatMap((folder) => [addDirFlag, folder]);
  return [...words, ...(modelFlag !== undefined && model !== "" ? [modelFlag, model] : []), ...roots];
}

function signInOf(profile: Profile, setup: Setup, key: string | undefined): AuthenticateCall | undefined {
  if (key !== undefined && profile.key.delivery === "authenticate") {
    const { methodId, keyMeta, keyField } = profile.key;
    return { methodId, _meta: { [keyMeta]: keyField === undefined ? key : { [keyField]: key } } };
  }
  return setup.authenticate ?? (profile.keylessSignIn ? { methodId: profile.keylessSignIn } : undefined);
}

/** Objects are merged and lists joined, so that a launch's own settings do not undo the profile's rules. */
function merged(under: unknown, over: unknown): unknown {
  if (Array.isArray(under) && Array.isArray(over)) return [...under, ...over];
  if (!isObject(under) || !isObject(over)) return over === undefined ? under : over;
  return Object.fromEntries(
    Object.keys({ ...under, ...over }).map((name) => [name, merged(under[name], over[name])]),
  );
}
