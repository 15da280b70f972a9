import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { builtInProfiles } from "../agents/registry.js";
import { refusal } from "../base/errors.js";
import type { Environment } from "../launch/environment.js";
import { requiredVariables, valuesOf } from "../launch/passed-env.js";
import {
  type AskedResume,
  isFirstRelease,
  newInChanges,
  newInLaunch,
  refuseNewFeatures,
} from "./first-release.js";
import type { NodeConnection } from "./node-connection.js";

/** What a start or a resume carries of its caller's environment. All are fields of the request. */
export interface CallerVariables {
  callerEnv: Environment;
  passedEnv: Environment;
  traceparent?: string;
  tracestate?: string;
}

/** A start or a resume, as its request has it. */
export type Asked = { launch: Launch } | ({ sessionId: string } & AskedResume);

/** Only the service knows the profile, and it keeps those of these that apply. */
const loginVariables = builtInProfiles.flatMap((profile) => profile.loginVariables ?? []);

/** Gathers the variables for a request. It refuses a request that would lose something on its way to the agent. */
export async function callerVariables(
  node: Omit<NodeConnection, "onBreak">,
  asked: Asked,
  env: Record<string, string | undefined> = process.env,
): Promise<CallerVariables> {
  // A CI job sets these for all that it runs, so they are not refused where release 0.1.0 would ignore them.
  const trace = { traceparent: env.TRACEPARENT, tracestate: env.TRACESTATE };
  return { ...(await agentVariables(node, asked, env)), ...trace };
}

async function agentVariables(
  node: Omit<NodeConnection, "onBreak">,
  asked: Asked,
  env: Record<string, string | undefined>,
): Promise<CallerVariables> {
  const { client, callerEnv } = node;
  const named = namedIn(asked);
  if (node.inFleet) {
    if (named.length > 0) throw refusedInFleet(named);
    return { callerEnv, passedEnv: {} };
  }
  const unset = named.filter((name) => !Object.hasOwn(env, name) || env[name] === undefined);
  if (unset.length > 0) throw refusal("LAUNCH_INVALID", `cannot pass on ${listed(unset)}: not set here`);

  const status = node.status ?? (await client.getStatus({}));
  if (isFirstRelease(status)) {
    refuseNewFeatures(status, "launch" in asked ? newInLaunch(asked.launch) : newInChanges(asked));
    return { callerEnv, passedEnv: {} };
  }
  // Another machine does not get to choose which of the caller's variables it sees.
  if (node.isRemote) return { callerEnv, passedEnv: valuesOf(named, env) };

  const session =
    "launch" in asked ? undefined : (await client.getSession({ sessionId: asked.sessionId })).session;
  const names = [...named, ...(session?.passEnv ?? []), ...status.passEnv, ...loginVariables];
  return { callerEnv, passedEnv: valuesOf(names, env) };
}

function namedIn(asked: Asked): string[] {
  if ("launch" in asked) return requiredVariables(asked.launch);
  return requiredVariables({ passEnv: asked.changes?.passEnv ?? [], mcpServers: asked.mcpServers ?? [] });
}

function refusedInFleet(names: string[]): Error {
  return refusal(
    "LAUNCH_INVALID",
    `cannot pass on ${listed(names)} with --fleet: the values of --env NAME and the secrets of MCP servers ` +
      "must not cross NATS. Reach the node with --server, or give a value that is no secret as --env NAME=VALUE",
  );
}

/** A word that does not look like a name may be a secret in the wrong place, as from `--env $TOKEN`. */
function listed(names: string[]): string {
  const shown = names.map((name) => (/^[A-Z_][A-Z\d_]*$/.test(name) ? name : `${name.slice(0, 4)}…`));
  return shown.join(", ");
}
