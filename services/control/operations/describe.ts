import { create } from "@bufbuild/protobuf";
import { Cause, ErrorClass, type Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { LimitsSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { OnDenied, type Sandbox, SandboxSchema } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { type Session, TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { createAssembler } from "../../shared/events/assembler.js";
import { decodeEventLine } from "../../shared/events/event-line.js";
import type { Item } from "../../shared/events/item.js";
import { phaseOf } from "../session/queries.js";
import { isLatestSave } from "../session/saved-result.js";
import type { State } from "../session/state.js";
import { sessionOf, taskOf, worktreeOf } from "../session/view.js";
import { Damage } from "../store/line-file.js";
import type { Sessions } from "../store/sessions.js";
import { cursorOn, logEndOf } from "../store/watch-events.js";
import { queuePositionOf } from "../supervisor/slots.js";
import { currentLaunch } from "./current-launch.js";

/** A run that is closed or times out may have had an error too, but it did not end on that. */
const causesWithError: ReadonlySet<Cause> = new Set([
  Cause.AGENT_ERROR,
  Cause.AGENT_EXIT,
  Cause.BUDGET,
  Cause.LAUNCH_ERROR,
  Cause.USAGE_LIMIT,
]);

/** A session as lists give it. */
export async function listedSession(sessions: Sessions, sessionId: string): Promise<Session> {
  const { state, damage } = await sessions.read(sessionId);
  return sessionOf(state, damage);
}

/** A session in full, with the long parts that are read from its log. */
export async function describeSession(
  sessions: Sessions,
  sessionId: string,
  { withFinalMessage }: { withFinalMessage(session: Session): boolean },
): Promise<Session> {
  const { state, damage } = await sessions.read(sessionId);
  const task = taskOf(state);
  const session: Session = {
    ...sessionOf(state, damage),
    task,
    result: task.state === TaskState.COMPLETED ? task.result : undefined,
    queuePosition: queuePositionOf(sessions.queue.states, state),
    passEnv: [...state.settings.passEnv],
    resourceLimits: state.settings.resources && create(LimitsSchema, state.settings.resources),
    storageError: sessions.storageErrorOf(sessionId),
    worktree: worktreeOf(state),
    repository: state.settings.worktree?.repository,
  };
  try {
    const end = phaseOf(state) === "ended" ? await sessions.texts.end(state) : undefined;
    const message = withFinalMessage(session) ? await finalMessageOf(sessions, state) : {};
    const error = end && causesWithError.has(end.cause) ? state.attempt?.error : undefined;
    return {
      ...session,
      ...message,
      options: await sessions.texts.options(state),
      sandboxAllows: state.settings.sandbox ? await sandboxAllowsOf(sessions, state) : undefined,
      notes: end?.notes ?? [],
      errorClass: error?.class ?? ErrorClass.UNSPECIFIED,
      errorReason: error?.reason,
      stderrTail: end?.stderrTail,
      resources: end?.resources,
      worktree: await latestWorktree(sessions, state),
    };
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    await sessions.verify(state);
    return { ...session, damage: damage ?? error.message };
  }
}

async function sandboxAllowsOf({ texts }: Sessions, state: State): Promise<Sandbox> {
  const launch = currentLaunch(state, await texts.created(state), await texts.lastResume(state));
  return create(SandboxSchema, {
    writable: launch.allowWrite,
    readable: launch.allowRead,
    allowHost: launch.allowHost,
    allowPort: launch.allowPort,
    onDenied: launch.onDenied || OnDenied.DENY,
    readOnly: launch.readOnly,
  });
}

/** Only an attempt's end lists the changed paths. The worktree may have been saved again since. */
async function latestWorktree(
  { texts }: Pick<Sessions, "texts">,
  state: State,
): Promise<Worktree | undefined> {
  const saved = worktreeOf(state);
  const atEnd = saved && (await texts.end(state))?.worktree;
  if (saved === undefined || atEnd === undefined) return saved;
  if (isLatestSave(state, atEnd)) return atEnd;
  return { ...saved, changedPaths: atEnd.result === saved.result ? atEnd.changedPaths : [] };
}

/** The agent's last message, joined from its parts. One message may be longer than the service's heap. */
async function finalMessageOf(
  { folders }: Pick<Sessions, "folders">,
  state: State,
): Promise<Pick<Session, "finalMessage" | "finalMessageSeq">> {
  if (state.finalMessageSeq === 0) return {};
  const cursor = cursorOn(folders, state.sessionId, state.finalMessageSeq - 1);
  const assembler = createAssembler({ maxLength: limits.finalMessageLength });
  const end = logEndOf(state);
  let message: Item | undefined;
  for (let lines = await cursor.read(end); lines.length > 0; lines = await cursor.read(end)) {
    for (const line of lines) {
      const update = assembler.add(decodeEventLine(line));
      message ??= update?.item;
      if (message === undefined || update?.item !== message) continue;
      if (message.capped.size > 0)
        return { finalMessage: message.text, finalMessageSeq: BigInt(state.finalMessageSeq) };
      if (update.ended) return { finalMessage: message.text };
    }
  }
  return { finalMessage: message?.text };
}
