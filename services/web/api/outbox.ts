// Messages on their way to an agent. Each is saved with its id before it is sent, so no retry, reload
// or closed tab loses or doubles it.
import { Next } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { IntentOutcome, IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs } from "../../shared/base/retry.js";
import { runPath } from "../state/address.js";
import { randomId } from "../state/ids.js";
import { savedList } from "../state/saved-list.js";
import { showToast } from "../state/toast.js";
import { local, operator } from "./clients.js";
import { connection, noteFailure } from "./connection.js";
import { retrying } from "./repeat.js";

/** It leaves the outbox once it is delivered, and the transcript then has it. */
export interface Outgoing {
  id: string;
  createdAtMs: number;
  sessionId: string;
  text: string;
  way: "steer" | "resume";
  state: "sending" | "stored" | "queued" | "failed";
  /** Why it has failed. */
  problem?: string;
}

const messages = savedList<Outgoing>("outbox");

export const outbox = messages.entries;

/** By session. Messages are stored in the order in which they were written. */
const storing = new Map<string, Promise<unknown>>();

/** Steers a live run, and resumes one that has ended. */
export function sendMessage({ sessionId, state }: Pick<Session, "sessionId" | "state">, text: string): void {
  const isResuming = outbox
    .get()
    .some((other) => other.sessionId === sessionId && other.way === "resume" && other.state !== "failed");
  const way = state === SessionState.ENDED && !isResuming ? "resume" : "steer";
  messages.put({ id: randomId(8), createdAtMs: Date.now(), sessionId, text, way, state: "sending" });
}

export const forgetMessage = messages.remove;

/** Delivers what is there and what comes. Each tab does, since the one that wrote a message may be closed. */
export function flushOutbox(): void {
  const taken = new Set<string>();
  function takeNew(): void {
    for (const message of outbox.get()) {
      if (message.state === "failed" || taken.has(message.id)) continue;
      taken.add(message.id);
      void deliver(message).finally(() => taken.delete(message.id));
    }
  }
  outbox.subscribe(takeNew);
  takeNew();
}

function update(id: string, news: Partial<Outgoing>): void {
  const message = outbox.get().find((one) => one.id === id);
  if (message && message.state !== news.state) messages.put({ ...message, ...news });
}

/** Its writer may be on another screen by now. */
function fail({ id, sessionId }: Outgoing, problem: string): void {
  update(id, { state: "failed", problem });
  if (location.pathname !== runPath(sessionId))
    showToast(`A message to ${sessionId} was not delivered. It is kept under its transcript.`);
}

type Progress = "stored" | "queued" | "delivered" | "lost";

async function deliver(message: Outgoing): Promise<void> {
  const { id, sessionId, way } = message;
  const look = (): Promise<Progress> => retrying(() => (way === "steer" ? steer(message) : resume(message)));
  const first = (storing.get(sessionId) ?? Promise.resolve()).then(look);
  storing.set(sessionId, Promise.allSettled([first]));
  try {
    let progress = await first;
    // A call that waited for the outcome would hold one of the browser's few connections.
    for (let looks = 1; progress === "stored" || progress === "queued"; looks++) {
      update(id, { state: progress });
      await sleep(systemClock, backoffMs(looks, limits.consolePollMs));
      progress = await look();
    }
    if (progress === "delivered") forgetMessage(id);
    else fail(message, "no agent took it");
  } catch (error) {
    noteFailure(error);
    // It may be stored, so it keeps its id for when the page has a token again.
    if (connection.get() === "locked") return;
    fail(message, messageOf(error));
  }
}

const progressOfOutcome: Partial<Record<IntentOutcome, Progress>> = {
  [IntentOutcome.QUEUED]: "queued",
  [IntentOutcome.INJECTED]: "delivered",
  [IntentOutcome.PROMPTED]: "delivered",
  [IntentOutcome.EXPIRED]: "lost",
  [IntentOutcome.CANCELLED]: "lost",
};

async function steer({ id, sessionId, text }: Outgoing): Promise<Progress> {
  const content = [{ block: { case: "text" as const, value: text } }];
  const intent = { id, type: IntentType.STEER, payload: { case: "steer" as const, value: { content } } };
  const { outcome } = await operator.sendIntent({ sessionId, intent });
  return progressOfOutcome[outcome] ?? "stored";
}

async function resume({ id, sessionId, text }: Outgoing): Promise<Progress> {
  const { afterSeq } = await local.resumeRun({ sessionId, resumeId: id, prompt: text });
  const stop = new AbortController();
  try {
    for await (const { events } of operator.watchEvents({ sessionId, afterSeq }, { signal: stop.signal })) {
      for (const { data } of events) {
        // Without a prompt, an interactive run starts no turn.
        if (data.case === (text === "" ? "sessionStart" : "turnStart")) return "delivered";
        if (data.case === "sessionEnd" && data.value.next === Next.NONE) return "lost";
      }
    }
    return "stored";
  } finally {
    stop.abort();
  }
}
