import { create } from "@bufbuild/protobuf";
import {
  type Launch,
  type LaunchChanges,
  LaunchChangesSchema,
  type McpServer,
} from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../base/errors.js";
import type { Changeable } from "../launch/changes.js";
import { sandboxKeysIn } from "../launch/check-sandbox.js";

// A service of release 0.1.0 skips the fields that it does not know, so a client must not send it any that matter.

export function isFirstRelease({ index }: Pick<GetStatusResponse, "index">): boolean {
  return index === undefined;
}

/** `name` is that of a node in a fleet. */
export function refuseNewFeatures(
  { version, name }: { version: string; name?: string },
  features: string[],
): void {
  if (features.length === 0) return;
  throw refusal(
    "INVALID_REQUEST",
    `${name ? `node ${name}` : "the service"} is release ${version}, which would ignore ${features.join(", ")}. ` +
      "Upgrade it and restart it (jaah service restart), or go without",
  );
}

/** What a launch has that release 0.1.0 lacks, in a user's words. */
export function newInLaunch(launch: Launch): string[] {
  const onStart = namesOf({
    "--base": launch.base !== "",
    "--setup": launch.setup.length > 0,
    "--setup-timeout": launch.setupTimeout !== undefined,
    "--verify": launch.verify.length > 0,
    "--verify-tries": launch.verifyTries !== undefined,
    "--verify-timeout": launch.verifyTimeout !== undefined,
    "--result-schema": launch.resultSchema !== undefined,
    "--attach": launch.attach.length + launch.attachments.length > 0,
    "--release-after": launch.releaseAfter !== undefined,
    "--sandbox": launch.sandbox || sandboxKeysIn(launch).length > 0,
    "--launcher": launch.launcher !== "",
    "--container": launch.container !== "",
    "a batch": launch.batch !== undefined,
  });
  return [...newInBoth(launch), ...onStart];
}

function newInBoth(launch: Changeable & Pick<Launch, "mcpServers">): string[] {
  return namesOf({
    "--effort": Boolean(launch.effort),
    "--option": Object.keys(launch.options).length > 0,
    "--stall": launch.stall !== undefined,
    "--work-timeout": launch.limits?.workTimeout !== undefined,
    "--memory": launch.limits?.memory !== undefined,
    "--cpus": launch.limits?.cpus !== undefined,
    "--max-processes": launch.limits?.maxProcesses !== undefined,
    "--retries": launch.retries !== undefined,
    "--env NAME": launch.passEnv.length > 0,
    "the variables of an MCP server": launch.mcpServers.some(({ variables }) => variables.length > 0),
  });
}

/** The fields of a resume's request that release 0.1.0 lacks. */
export interface AskedResume {
  changes?: LaunchChanges;
  mcpServers?: McpServer[];
  attachments?: unknown[];
  onto?: unknown;
}

/** The same for a resume, which could change nothing in that release. */
export function newInChanges(resume: AskedResume): string[] {
  const { changes = create(LaunchChangesSchema), mcpServers = [] } = resume;
  const onResume = namesOf({
    "--account": changes.accounts.length > 0,
    "--model": changes.model !== "",
    "--env": Object.keys(changes.env).length > 0,
    "--on-limit": Boolean(changes.onLimit),
    "--timeout": changes.limits?.timeout !== undefined,
    "--idle": changes.limits?.idle !== undefined,
    "--question-timeout": changes.limits?.questionTimeout !== undefined,
    "--max-tokens": changes.limits?.maxTokens !== undefined,
    "--max-cost": changes.limits?.maxCostUsd !== undefined,
    "--attach": (resume.attachments ?? []).length > 0,
    "the flags of a sandbox": sandboxKeysIn(changes).length > 0,
    "--onto": resume.onto !== undefined,
  });
  return [...onResume, ...newInBoth({ ...changes, mcpServers })];
}

function namesOf(isUsed: Record<string, boolean>): string[] {
  return Object.keys(isUsed).filter((name) => isUsed[name]);
}
