import { isDeepStrictEqual } from "node:util";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Account, AccountSchema } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponseSchema } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Profile } from "../../shared/agents/profile/profile.js";
import { profileFor } from "../../shared/agents/registry.js";
import { version } from "../../shared/base/installation.js";
import { budgetTokens } from "../../shared/launch/budget.js";
import { guestFolderOf, hasGuest } from "../../shared/launch/guest.js";
import { realOf } from "../../shared/linux/real-paths.js";
import type { Accounts } from "../accounts/accounts.js";
import type { AgentFolders } from "../run-user/agent-folders.js";
import { workDirOf } from "../run-user/run-user.js";
import { budgetCostOf } from "../session/budget.js";
import { isResumeUnsent, openingOf } from "../session/opening.js";
import type { Attempt, State } from "../session/state.js";
import { saturated, totalOf } from "../session/usage-totals.js";
import type { Sessions } from "../store/sessions.js";
import { attemptTraceOf } from "../traces/session-trace.js";
import type { Tracing } from "../traces/settings.js";
import { currentLaunch } from "./current-launch.js";
import { optionalVariables, type PassingOptions } from "./passed-variables.js";

export interface AttachmentOptions extends PassingOptions {
  sessions: Pick<Sessions, "texts" | "folders">;
  accounts: Accounts;
  agentFolders: AgentFolders;
  tracing: Tracing;
}

/** All that a host needs to run its attempt. */
export async function attachmentOf(
  options: AttachmentOptions,
  state: State,
  { start }: Attempt,
): Promise<MessageInitShape<typeof HostAttachResponseSchema>> {
  const { texts, folders } = options.sessions;
  const created = await texts.created(state);
  const { customProfile } = created;
  const resume = await texts.lastResume(state);
  const launch = currentLaunch(state, created, resume);
  const profile = profileFor(launch.provider, customProfile);
  const passedEnv = await folders.readPassedEnv(state.sessionId);
  // What the profile in config.toml sets gives way only to a variable that the launch names.
  const optional = optionalVariables(options, launch, profile).filter(
    (name) => Object.hasOwn(passedEnv, name) && !Object.hasOwn(customProfile?.env ?? {}, name),
  );
  const { prompt, reopenSessionRef } = openingOf(state, {
    launchPrompt: launch.prompt,
    resumePrompt: resume?.prompt,
    forgottenPrompt: profile.forgetsRefusedPrompt ? await texts.unansweredPrompt(state) : undefined,
  });
  const callerEnv = await texts.callerEnv(state);
  const used = totalOf(state.usage);
  const slug = start.accountSlug;
  const attachment = {
    serviceVersion: version,
    launch: {
      ...launch,
      supervision: state.supervision,
      prompt,
      attachments: [
        ...(reopenSessionRef === undefined ? launch.attachments : []),
        ...(resume && isResumeUnsent(state) ? resume.attachments : []),
      ],
      setup: state.isSetUp ? [] : launch.setup,
      passEnv: [...new Set([...launch.passEnv, ...optional])],
    },
    attempt: start.number,
    callerEnv,
    safePath: options.agentFolders.withSafePath(callerEnv).PATH,
    passedEnv,
    account: slug === undefined ? undefined : accountFor(options.accounts, slug),
    reopenSessionRef,
    spent: {
      tokens: saturated(budgetTokens(used)),
      costUsd: used.reportedCostUsd,
      costAmount: state.costAmount,
      budgetCostUsd: budgetCostOf(state),
      workMs: BigInt(state.workMs),
    },
    customProfile,
    workDir: workDirOf(folders.stateDir, state.sessionId),
    repository: state.settings.worktree?.repository,
    trace: attemptTraceOf(state, created, { attempt: start.number, exported: options.tracing.is === "on" }),
    marker: BigInt(start.marker),
    spoolKey: Buffer.from(start.spoolKey, "hex"),
  };
  if (!hasGuest(launch)) return attachment;
  return {
    ...attachment,
    isGuest: true,
    launch: { ...attachment.launch, ...placesInGuest(launch, profile) },
    callerEnv: {},
    safePath: "",
    workDir: guestFolderOf(realOf(attachment.workDir)),
  };
}

/** A guest gets the run's folders at their real paths, and has the runtime's own programs at a place of its own. */
function placesInGuest(
  launch: Launch,
  { command }: Profile,
): Pick<Launch, "worktree" | "additionalDirs" | "argv"> {
  return {
    worktree: realOf(launch.worktree),
    additionalDirs: launch.additionalDirs.map(realOf),
    argv: isDeepStrictEqual(launch.argv, command) ? [] : launch.argv,
  };
}

/** An account that is missing has only its slug. The host then asks for its key, and fails closed. */
function accountFor(accounts: Accounts, slug: string): Account {
  return { ...(accounts.get(slug) ?? create(AccountSchema, { slug })), keyCommand: undefined };
}
