// What a start and a resume check of a run's sandbox, or of its guest, whose folders have the same rules.

import { dirname } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { SandboxConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { messageOf, refusal } from "../../shared/base/errors.js";
import { allAllowed, checkSandboxSettings, sandboxKeysIn } from "../../shared/launch/check-sandbox.js";
import type { Environment } from "../../shared/launch/environment.js";
import { hasGuest, isConfined } from "../../shared/launch/guest.js";
import { need } from "../../shared/launch/invalid.js";
import { realOf } from "../../shared/linux/real-paths.js";
import { type Grants, grantsOf } from "../../shared/sandbox/grants.js";
import { commandsFor, type GuestConfig } from "../guests/commands.js";
import type { AgentFolders } from "../run-user/agent-folders.js";
import type { RunUser } from "../run-user/run-user.js";
import { trySandbox } from "../sandbox/confined-user.js";

export interface SandboxLaunchOptions {
  sandboxConfig?: SandboxConfig;
  guestConfig: GuestConfig;
  stateDir: string;
  runtimeSocket: string;
  runUser: RunUser;
  agentFolders: AgentFolders;
}

export function withSandboxDefaults({ sandboxConfig: config }: SandboxLaunchOptions, launch: Launch): Launch {
  if (config?.required && hasGuest(launch))
    throw refusal(
      "SANDBOX_REQUIRED",
      "this node requires a sandbox, and a run in a container or under a launcher has none",
    );
  if (!launch.sandbox && !config?.required) {
    const [key = ""] = sandboxKeysIn(launch);
    need(key === "", key, "has no effect without a sandbox; add --sandbox, or take it out");
    return launch;
  }
  return {
    ...launch,
    sandbox: true,
    ...allAllowed(config, launch),
    readOnly: launch.readOnly ?? config?.readOnly,
    onDenied: launch.onDenied || (config?.onDenied ?? launch.onDenied),
  };
}

/** Refuses a launch whose sandbox or guest could not be made. Else it gives the folders that the agent will write there. */
export async function checkConfinement(
  options: SandboxLaunchOptions,
  launch: Launch,
  callerEnv: Environment,
): Promise<string[]> {
  if (!isConfined(launch)) return [];
  const user = options.runUser.withEnvironment(callerEnv);
  if (hasGuest(launch)) commandsFor(options.guestConfig, launch, user);
  const { writable } = checkGrants(options, launch, callerEnv);
  await trySandbox(user, [...writable, realOf(launch.worktree)]).catch((error: unknown) => {
    const why = hasGuest(launch) ? "the service touches a guest's files only in a sandbox: " : "";
    throw refusal("SANDBOX_UNAVAILABLE", why + messageOf(error));
  });
  return writable;
}

function checkGrants(
  { stateDir, runtimeSocket }: SandboxLaunchOptions,
  launch: Launch,
  callerEnv: Environment,
): Grants {
  const guarded = { stateDir, socketDir: dirname(runtimeSocket), home: callerEnv.HOME };
  try {
    return grantsOf(launch, launch.createWorktree ? undefined : launch.worktree, guarded);
  } catch (error) {
    const why = hasGuest(launch) ? " (a guest's folders have the rules of a sandbox)" : "";
    throw refusal("LAUNCH_INVALID", messageOf(error) + why);
  }
}

/** `launch` has the resume's changes. */
export async function checkResumedConfinement(
  options: SandboxLaunchOptions,
  launch: Launch,
  callerEnv: Environment,
): Promise<string[]> {
  if (launch.sandbox) {
    checkSandboxSettings(launch, need);
    return checkConfinement(options, launch, callerEnv);
  }
  const { sessionId } = launch;
  if (options.sandboxConfig?.required)
    throw refusal(
      "SANDBOX_REQUIRED",
      `this node now requires a sandbox, and session ${sessionId} has none; start a new run`,
    );
  const [key = ""] = sandboxKeysIn(launch);
  need(key === "", key, `has no effect, as session ${sessionId} has no sandbox`);
  return checkConfinement(options, launch, callerEnv);
}
