import { create } from "@bufbuild/protobuf";
import { durationMs } from "@bufbuild/protobuf/wkt";
import {
  LaunchChangesSchema,
  LaunchSchema,
  type McpServer,
  OnLimit,
} from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { Created, ProcessId, Resumed } from "../../../gen/jaah/store/v1/records_pb.js";
import { limits } from "../../shared/base/limits.js";
import type { Changeable } from "../../shared/launch/changes.js";
import { requiredVariables } from "../../shared/launch/passed-env.js";
import { resourceKeysIn, resourcesOver } from "../../shared/launch/resources.js";
import type { Settings, StoredProcess } from "./state.js";

export function settingsOf(created: Created): Settings {
  const { launch = create(LaunchSchema), worktree } = created;
  const fixed: Settings = {
    fingerprint: created.fingerprint,
    taskId: launch.taskId || undefined,
    provider: launch.provider || undefined,
    baseProfile: created.customProfile?.extends,
    gatewayUrl: created.customProfile?.gateway?.baseUrl || undefined,
    labels: launch.labels,
    cwd: launch.worktree,
    additionalDirs: launch.additionalDirs,
    gate: launch.gate,
    sandbox: launch.sandbox,
    launcher: launch.launcher || undefined,
    container: launch.container || undefined,
    accounts: [],
    waitsOnLimit: false,
    hasIdleLimit: false,
    passEnv: [],
    host: created.host && storedProcess(created.host),
    worktree: worktree && {
      repository: worktree.repository,
      path: worktree.path,
      branch: worktree.branch,
      base: worktree.base,
      notes: worktree.notes,
    },
    startedBy: created.actor,
    setupCount: launch.setup.length,
    verify: launch.verify.map((command) => command.slice(0, limits.labelBytes).toWellFormed()),
    verifyTries: launch.verifyTries ?? limits.verifyTries,
    releaseAfterMs: launch.releaseAfter && durationMs(launch.releaseAfter),
    batch: launch.batch && { id: launch.batch.id, parallel: launch.batch.parallel },
  };
  return changedSettings(fixed, launch, launch.mcpServers);
}

/** Lays what a launch or a resume gives over the settings. */
function changedSettings(settings: Settings, given: Changeable, mcpServers: McpServer[]): Settings {
  const { timeout, workTimeout, questionTimeout, idle, maxTokens, maxCostUsd } = given.limits ?? {};
  const resources = resourcesOver(settings.resources, given.limits);
  const variables = requiredVariables({ passEnv: given.passEnv, mcpServers });
  return {
    ...settings,
    accounts: given.accounts.length > 0 ? given.accounts : settings.accounts,
    waitsOnLimit: given.onLimit ? given.onLimit === OnLimit.WAIT : settings.waitsOnLimit,
    hasIdleLimit: settings.hasIdleLimit || idle !== undefined,
    timeoutMs: timeout ? durationMs(timeout) : settings.timeoutMs,
    workTimeoutMs: workTimeout ? durationMs(workTimeout) : settings.workTimeoutMs,
    questionTimeoutMs: questionTimeout ? durationMs(questionTimeout) : settings.questionTimeoutMs,
    maxTokens: maxTokens === undefined ? settings.maxTokens : Number(maxTokens),
    maxCostUsd: maxCostUsd ?? settings.maxCostUsd,
    resources: resourceKeysIn(resources).length > 0 ? resources : undefined,
    retries: given.retries ?? settings.retries,
    passEnv: [...new Set([...settings.passEnv, ...variables])],
  };
}

export function settingsAfter(settings: Settings, { changes, mcpServers }: Resumed): Settings {
  return changedSettings(settings, changes ?? create(LaunchChangesSchema), mcpServers);
}

export function storedProcess({ bootId, pid, startTicks, uid }: ProcessId): StoredProcess {
  return { bootId, pid, startTicks: Number(startTicks), uid };
}
