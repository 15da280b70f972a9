import { create } from "@bufbuild/protobuf";
import { type LaunchChanges, LimitsSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { allAllowed } from "./check-sandbox.js";
import { resourcesOver, unlimitedOver } from "./resources.js";

/** What a launch and the changes to one have in common. */
export type Changeable = Omit<LaunchChanges, "$typeName" | "$unknown">;

/** Lays a resume's changes over a launch, or over earlier changes. */
export function withChanges<Base extends Changeable>(base: Base, changes: LaunchChanges | undefined): Base {
  if (changes === undefined) return base;
  // A variable has the value that it was given last, whether by name or in full.
  const keptEnv = Object.entries(base.env).filter(([name]) => !changes.passEnv.includes(name));
  const keptNames = base.passEnv.filter((name) => !Object.hasOwn(changes.env, name));
  return {
    ...base,
    ...allAllowed(base, changes),
    accounts: changes.accounts.length > 0 ? changes.accounts : base.accounts,
    model: changes.model || base.model,
    effort: changes.effort ?? base.effort,
    options: { ...base.options, ...changes.options },
    env: { ...Object.fromEntries(keptEnv), ...changes.env },
    passEnv: [...new Set([...keptNames, ...changes.passEnv])],
    limits: create(LimitsSchema, {
      timeout: changes.limits?.timeout ?? base.limits?.timeout,
      idle: changes.limits?.idle ?? base.limits?.idle,
      questionTimeout: changes.limits?.questionTimeout ?? base.limits?.questionTimeout,
      workTimeout: changes.limits?.workTimeout ?? base.limits?.workTimeout,
      maxTokens: changes.limits?.maxTokens ?? base.limits?.maxTokens,
      maxCostUsd: changes.limits?.maxCostUsd ?? base.limits?.maxCostUsd,
      ...resourcesOver(base.limits, changes.limits),
      unlimited: unlimitedOver(base.limits, changes.limits),
    }),
    stall: changes.stall ?? base.stall,
    retries: changes.retries ?? base.retries,
    onDenied: changes.onDenied || base.onDenied,
    onLimit: changes.onLimit || base.onLimit,
    publishControls: changes.publishControls || base.publishControls,
  };
}
