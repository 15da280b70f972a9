import { type ContentBlock, Delivery, IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { systemClock, timedOut, within } from "../../shared/base/clock.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { resume } from "./resume.js";
import { sendHeldOptions } from "./set-option.js";
import { asSlashCommand } from "./slash-command.js";
import { isOver, type Thread } from "./thread.js";

/** A message that is on its way. Only an end after `afterSeq` concerns it. */
export interface Sent {
  intentId?: string;
  afterSeq: bigint;
}

/** Stores the message once an agent is ready for it. Until then a cancel or a failed start leaves nothing behind. */
export async function steer(
  thread: Thread,
  content: ContentBlock[],
  isWanted: () => boolean,
): Promise<Sent | undefined> {
  const { node, sessionId, progress } = thread;
  const untilOrCancelled = (done: () => boolean) => thread.until(() => !isWanted() || done() || undefined);
  let hasWaited = false;
  for (;;) {
    const session = (await node.client.getSession({ sessionId })).session as Session;
    const { state, lastSeq } = session;
    // Only now, or the feed might stop at an end from which someone else has just resumed the session.
    await thread.follow();
    if (!isWanted()) return undefined;
    if (state === SessionState.ENDED && !hasWaited) {
      hasWaited = true;
      await resume(thread, session);
    } else if (state === SessionState.ENDED) {
      // The start has failed, and its events say why.
      await untilOrCancelled(() => progress.seq >= lastSeq);
      return undefined;
    } else if (state === SessionState.QUEUED || isStarting(session)) {
      const started = untilOrCancelled(() => progress.attemptSeq > lastSeq);
      if (state === SessionState.QUEUED) await noticeIfQueued(thread, started);
      hasWaited = true;
      await started;
    } else {
      await sendHeldOptions(thread, session);
      if (!isWanted()) return undefined;
      const intentId = await store(thread, session, content);
      if (intentId === undefined) await untilOrCancelled(() => progress.attemptSeq > lastSeq);
      else if (state !== SessionState.PARKED) return { intentId, afterSeq: lastSeq };
      else {
        await thread.showNotice(`The agent will get this message when it is back: ${session.message}`);
        return undefined;
      }
    }
  }
}

/** A set-up may wait for a person before there is any agent. */
function isStarting({ state, capabilities }: Session): boolean {
  return state === SessionState.STARTING || (state === SessionState.WAITING && capabilities === undefined);
}

/** Every session passes through the queue, so only one that stays there is worth a word. */
async function noticeIfQueued(
  { node, sessionId, showNotice }: Thread,
  started: Promise<unknown>,
): Promise<void> {
  if ((await within(systemClock, limits.quietMs, started)) !== timedOut) return;
  const { session } = await node.client.getSession({ sessionId });
  if (session?.state === SessionState.QUEUED)
    await showNotice("All of the node's slots are taken. This run waits for one.");
}

/** Gives the steer's id, or nothing if the session is ending. */
async function store(
  { node, undelivered, controls }: Thread,
  { sessionId, capabilities }: Session,
  content: ContentBlock[],
): Promise<string | undefined> {
  if (!capabilities?.images && content.some(({ block }) => block.case === "image"))
    throw new Error("this agent takes no images; send the message again without");
  const command = asSlashCommand(content, controls.commandNames());
  // In the middle of a turn, a command would be only words.
  const value = command ? { content: command, delivery: Delivery.NEXT_TURN } : { content };
  const intent = {
    id: newId(8),
    type: IntentType.STEER,
    payload: { case: "steer", value },
  } as const;
  undelivered.add(intent.id);
  try {
    return (await node.client.sendIntent({ sessionId, intent })).intentId;
  } catch (error) {
    undelivered.delete(intent.id);
    if (isOver(error)) return undefined;
    throw error;
  }
}
