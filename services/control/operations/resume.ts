import { create } from "@bufbuild/protobuf";
import {
  type Launch,
  type LaunchChanges,
  LaunchChangesSchema,
  LaunchSchema,
} from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { ResumeSessionRequest } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { type Resumed, ResumedSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { profileFor } from "../../shared/agents/registry.js";
import { refusal } from "../../shared/base/errors.js";
import { isCommitId } from "../../shared/git/output.js";
import { checkAttachments } from "../../shared/launch/attachments.js";
import { withChanges } from "../../shared/launch/changes.js";
import { checkAdditions } from "../../shared/launch/check.js";
import { checkChangeable } from "../../shared/launch/check-changeable.js";
import { allAllowed } from "../../shared/launch/check-sandbox.js";
import { allowListed, type Environment } from "../../shared/launch/environment.js";
import { need } from "../../shared/launch/invalid.js";
import { refuseKeyVariables } from "../../shared/launch/keys.js";
import { withoutVanished } from "../../shared/sandbox/grants.js";
import { soundContext } from "../../shared/traces/trace-context.js";
import type { Accounts } from "../accounts/accounts.js";
import { holdsKey, refuseStoredKeys } from "../accounts/key-check.js";
import type { RunUser } from "../run-user/run-user.js";
import { decide } from "../session/decide.js";
import { keyInMessage } from "../session/key-traces.js";
import { withRebaseRequest } from "../session/rebase-request.js";
import type { State } from "../session/state.js";
import type { Sessions } from "../store/sessions.js";
import { launchAfter } from "./current-launch.js";
import { noWorktree } from "./current-result.js";
import { checkFit } from "./launch-fit.js";
import { type PassingOptions, valuesToKeep } from "./passed-variables.js";
import { checkResourceLimits, type ResourceOptions } from "./resource-limits.js";
import { withReadyWorktree } from "./resume-worktree.js";
import { checkResumedConfinement, type SandboxLaunchOptions } from "./sandbox-launch.js";

export interface ResumeOptions extends PassingOptions, ResourceOptions, SandboxLaunchOptions {
  sessions: Sessions;
  accounts: Accounts;
  runUser: RunUser;
}

/** Puts an ended or parked session in the queue. Returns the `seq` after which the new attempt's events come. */
export function resumeSession(options: ResumeOptions, request: ResumeSessionRequest): Promise<bigint> {
  const { sessions } = options;
  const { sessionId, resumeId, onto } = request;
  return sessions.exclusively(sessionId, async () => {
    const state = await sessions.change(sessionId, (session) => session.state);
    const given = recordOf(request, state);
    if (state.resumes.has(resumeId)) return store(options, sessionId, given);
    if (onto && state.settings.worktree === undefined) throw noWorktree(sessionId);

    const { asked, passedEnv, launch } = await sessions.change(sessionId, async (session) => {
      const prepared = await prepare(options, session.state, given, request);
      // A resume that would be refused must not get as far as git.
      const decision = decide(session.state, { is: "resume", asked: prepared.asked, ticket: 0 });
      if ("refusal" in decision) throw decision.refusal;
      return prepared;
    });
    const hasCaller = Object.keys(asked.callerEnv).length > 0;
    const checked = { ...launch, ...allAllowed(withoutVanished(launch), given.changes) };
    checkResourceLimits(options, launch);
    const writable = await checkResumedConfinement(
      options,
      checked,
      hasCaller ? asked.callerEnv : await sessions.texts.callerEnv(state),
    );
    return withReadyWorktree(options, { state, onto }, async (hasNewWorktree) => {
      await options.agentFolders.add(writable);
      return store(options, sessionId, { ...asked, hasNewWorktree }, passedEnv);
    });
  });
}

/** What the caller has asked for. A repeat gives the same fingerprint, whether or not it has the bundle. */
function recordOf(request: ResumeSessionRequest, { task }: State): Resumed {
  const { resumeId, supervision, askBefore, mcpServers, changes, attachments } = request;
  const onto = request.onto?.commit;
  if (onto !== undefined && !isCommitId(onto))
    throw refusal("INVALID_REQUEST", "onto.commit: must be the full id of a commit");
  const prompt = onto ? withRebaseRequest(request.prompt, onto, task.summary) : request.prompt;
  return create(ResumedSchema, {
    resumeId,
    prompt,
    supervision,
    askBefore,
    mcpServers,
    changes,
    attachments,
    onto,
    traceparent: soundContext(request).traceparent,
  });
}

function store(
  { sessions }: ResumeOptions,
  sessionId: string,
  asked: Resumed,
  passedEnv?: Environment,
): Promise<bigint> {
  return sessions.change(sessionId, async (session) => {
    const { state } = session;
    const reservation = sessions.queue.reserve();
    try {
      const command = { is: "resume", asked, ticket: reservation?.ticket() } as const;
      // The values must be on disk before a host can start, and a refused resume must change none.
      if (passedEnv && "facts" in decide(state, command))
        await sessions.folders.writePassedEnv(sessionId, passedEnv);
      await session.execute(command);
    } finally {
      reservation?.release();
    }
    return BigInt(state.resumes.get(asked.resumeId)?.afterSeq ?? state.lastSeq);
  });
}

/** Checks a resume, and adds to its record what holds on from earlier ones. */
async function prepare(
  options: ResumeOptions,
  state: State,
  given: Resumed,
  request: ResumeSessionRequest,
): Promise<{ asked: Resumed; passedEnv: Environment; launch: Launch }> {
  const { sessions, accounts, runUser } = options;
  const created = await sessions.texts.created(state);
  const { customProfile } = created;
  const earlier = await sessions.texts.lastResume(state);
  const profile = profileFor(created.launch?.provider ?? "", customProfile);
  const { changes, askBefore, mcpServers } = given;

  if (holdsKey(accounts, state, [given.prompt, given.attachments])) throw keyInMessage();
  checkAttachments(given.attachments);
  const added = withChanges(create(LaunchSchema, { askBefore, mcpServers }), changes);
  const offered = allowListed(request.callerEnv);
  refuseStoredKeys(accounts, added, { callerEnv: offered });
  refuseKeyVariables(added, profile.placeholders);
  checkAdditions(added);
  for (const slug of changes?.accounts ?? [])
    need(accounts.get(slug), "accounts", `there is no account ${JSON.stringify(slug)}`);

  const earlierChanges = changesThatHold(state, earlier);
  const allChanges = changes
    ? withChanges(earlierChanges ?? create(LaunchChangesSchema), changes)
    : earlierChanges;
  const launch = launchAfter(created, { ...given, allChanges });
  if (changes) checkChangeable(launch);
  if (changes || askBefore.length > 0) {
    // Release 0.1.0 took variables that a profile overrides. They stand in the way only of a resume that sets the agent up anew.
    const isSetUpAnew = added.accounts.length > 0 || askBefore.length > 0;
    const { env, passEnv } = isSetUpAnew ? launch : added;
    checkFit(accounts, { ...launch, env, passEnv }, customProfile);
  }
  const stored = await sessions.folders.readPassedEnv(state.sessionId);
  const passedEnv = valuesToKeep(options, { launch, profile }, { ...stored, ...request.passedEnv });
  refuseStoredKeys(accounts, added, { passedEnv });

  const hasCaller = Object.keys(request.callerEnv).length > 0;
  const callerEnv = hasCaller ? runUser.environment(offered) : (earlier?.callerEnv ?? {});
  return { asked: { ...given, allChanges, earlierChanges, callerEnv }, passedEnv, launch };
}

/** A model, an effort or an option that the agent has refused would otherwise fail every later resume too. */
function changesThatHold({ attempt }: State, earlier: Resumed | undefined): LaunchChanges | undefined {
  const wasRefused =
    attempt?.start.number === earlier?.attempt && attempt?.error?.reason === "setting_refused";
  if (!wasRefused || earlier?.allChanges === undefined) return earlier?.allChanges;
  const { model, effort, options } = earlier.earlierChanges ?? create(LaunchChangesSchema);
  return { ...earlier.allChanges, model, effort, options };
}
