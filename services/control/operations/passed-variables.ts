import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { Profile } from "../../shared/agents/profile/profile.js";
import type { Environment } from "../../shared/launch/environment.js";
import { isConfined } from "../../shared/launch/guest.js";
import { need } from "../../shared/launch/invalid.js";
import { requiredVariables, valuesOf } from "../../shared/launch/passed-env.js";
import type { RunUser } from "../run-user/run-user.js";

export interface PassingOptions {
  /** From config.toml. */
  passEnv: string[];
  runUser: Pick<RunUser, "name">;
}

/** The variables that an agent gets if its caller has them, though the launch does not name them. */
export function optionalVariables(
  { passEnv, runUser }: PassingOptions,
  launch: Launch,
  profile: Profile,
): string[] {
  // They name the caller's folders and sockets, or hold what a sandbox or a guest is there to keep.
  if (isConfined(launch)) return [];
  // Where agents run as another user, the caller's login is not theirs.
  const usesCallersLogin = launch.accounts.length === 0 && runUser.name === undefined;
  return [...passEnv, ...(usesCallersLogin ? (profile.loginVariables ?? []) : [])];
}

/** What a session keeps of the values that were offered. It refuses a launch that lacks one. */
export function valuesToKeep(
  options: PassingOptions,
  { launch, profile }: { launch: Launch; profile: Profile },
  offered: Environment,
): Environment {
  const required = requiredVariables(launch);
  const kept = valuesOf([...required, ...optionalVariables(options, launch, profile)], offered);
  const missing = required.filter((name) => !Object.hasOwn(kept, name));
  need(missing.length === 0, "passed_env", `the caller gave no value for ${missing.join(", ")}`);
  for (const [name, value] of Object.entries(kept))
    need(!value.includes("\0"), `passed_env.${name}`, "must not hold a NUL");
  return kept;
}
