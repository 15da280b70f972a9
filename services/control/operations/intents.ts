import { create } from "@bufbuild/protobuf";
import { type Intent, IntentOutcome, IntentSchema } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import type { SendIntentRequest } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import type { Accounts } from "../accounts/accounts.js";
import { holdsKey } from "../accounts/key-check.js";
import { outcomeOfIntent } from "../session/queries.js";
import type { PendingIntent } from "../session/state.js";
import type { Sessions } from "../store/sessions.js";

/** Stores an intent, and with `wait` stays until it has an outcome or the signal aborts. */
export async function sendIntent(
  { sessions, accounts }: { sessions: Sessions; accounts: Accounts },
  { sessionId, intent: given, wait }: SendIntentRequest,
  actor: string,
  signal: AbortSignal,
): Promise<{ intentId: string; outcome?: IntentOutcome }> {
  const intent = { ...(given ?? create(IntentSchema)), id: given?.id || newId(), actor };
  let outcome = await sessions.change(sessionId, async (session) => {
    await session.execute({
      is: "storeIntent",
      intent,
      holdsKey: holdsKey(accounts, session.state, intent.payload),
    });
    return outcomeOfIntent(session.state, intent.id);
  });
  if (wait && outcome === IntentOutcome.UNSPECIFIED) {
    for await (const _ of sessions.changes.wakeups(sessionId, signal)) {
      outcome = outcomeOfIntent((await sessions.read(sessionId)).state, intent.id);
      if (outcome !== IntentOutcome.UNSPECIFIED) break;
      const storageError = sessions.storageErrorOf(sessionId);
      if (storageError !== undefined) throw heldUp(storageError);
    }
  }
  return { intentId: intent.id, outcome };
}

function heldUp(storageError: string): Error {
  const advice = "make room, and it goes on by itself, so do not send it anew";
  return refusal("STORAGE_FAILED", `it is stored, but the run is held up: ${storageError}; ${advice}`);
}

export interface ControlNews {
  intents: Intent[];
  cursor: bigint;
  revision: bigint;
  requestOpen: boolean;
  release?: boolean;
}

/** What ControlWait sends: the intents past a cursor that have no final outcome, and each change of a request. */
export async function* watchControl(
  sessions: Sessions,
  { sessionId, after }: { sessionId: string; after: bigint },
  signal: AbortSignal,
): AsyncGenerator<ControlNews> {
  let cursor = Number(after);
  let revision: number | undefined;
  for await (const { beat } of sessions.changes.wakeups(sessionId, signal)) {
    const { state } = await sessions.read(sessionId);
    if (cursor > state.intentCount)
      throw refusal("CURSOR_AHEAD", "after is past the last intent; start from 0");
    // Intents that come while an attempt gives up its slot are for the next one.
    const release = state.attempt?.isReleasing === true;
    const hasIntents = cursor < state.intentCount && !release;
    if (!beat && !hasIntents && revision === state.revision) continue;
    revision = state.revision;
    const requestOpen = state.openRequests.length > 0;
    if (release) {
      yield { intents: [], cursor: BigInt(cursor), revision: BigInt(revision), requestOpen, release };
      continue;
    }
    do {
      const page = firstPage(state.pendingIntents.filter(({ position }) => position > cursor));
      const intents: Intent[] = [];
      for (const pending of page.intents) intents.push(await sessions.texts.intent(state, pending));
      cursor = page.lastPosition ?? state.intentCount;
      yield { intents, cursor: BigInt(cursor), revision: BigInt(revision), requestOpen };
    } while (cursor < state.intentCount);
  }
}

/** As many as one message should hold. `lastPosition` is set if more follow. */
function firstPage(pending: PendingIntent[]): { intents: PendingIntent[]; lastPosition?: number } {
  let bytes = 0;
  for (const [index, intent] of pending.entries()) {
    bytes += intent.bytes;
    if (bytes > limits.pendingIntentBytes && index > 0) {
      return { intents: pending.slice(0, index), lastPosition: intent.position - 1 };
    }
  }
  return { intents: pending };
}
