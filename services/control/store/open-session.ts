import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Clock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { encodeEventLine, lineKindOf } from "../../shared/events/event-line.js";
import { apply } from "../session/apply.js";
import { type Command, decide } from "../session/decide.js";
import {
  type Fact,
  type RecordContent,
  resolutionEvent,
  stampEvents,
  stampRecord,
} from "../session/facts.js";
import { liveAttempt } from "../session/queries.js";
import type { State } from "../session/state.js";
import type { FreshLine } from "./fresh-lines.js";
import type { LineFile } from "./line-file.js";
import { encodeRecordLine } from "./record-line.js";
import { logBytesOf } from "./replay.js";
import type { StoredTexts } from "./stored-texts.js";

/**
 * A session with its logs open, for whoever holds its lock. Each write is synced before the state shows it, so
 * nothing is acknowledged, shown or forwarded that a crash could take back.
 */
export interface OpenSession {
  readonly state: State;
  /** Stores what the rules make of a command, or throws their refusal. */
  execute(command: Command): Promise<void>;
  needsSnapshot(): boolean;
  /** It never fails: without a snapshot, the logs are read again. */
  saveSnapshot(): Promise<void>;
}

export interface OpenSessionOptions {
  clock: Clock;
  texts: StoredTexts;
  state: State;
  records: LineFile;
  events: LineFile;
  /** How much of the logs the stored snapshot covers. */
  snapshotBytes: number;
  /** Gives the snapshot's size. */
  writeSnapshot(state: State): Promise<number>;
  /** Wraps each write. */
  guard(write: () => Promise<void>): Promise<void>;
  /** For records it has neither events nor lines. */
  onStored(events: Event[], lines: FreshLine[]): void;
}

/** The logs grow by this many times a snapshot's size before the next, so large states are not written too often. */
const growthPerSnapshot = 4;

export function openSession(options: OpenSessionOptions): OpenSession {
  const { clock, texts, guard, onStored } = options;
  let { state, snapshotBytes } = options;
  let snapshotEveryBytes: number = limits.snapshotEveryBytes;
  let hasEndedAttempt = state.attempt?.end !== undefined && snapshotBytes < logBytesOf(state);

  /** The next state is made before the write, so a fact that `apply` refuses is never written. */
  function advance(next: State, events: Event[], lines: FreshLine[]): void {
    if (liveAttempt(state) && !liveAttempt(next)) hasEndedAttempt = true;
    state = next;
    onStored(events, lines);
  }

  async function appendRecords(contents: RecordContent[]): Promise<void> {
    const lines: string[] = [];
    let next = state;
    for (const content of contents) {
      const record = stampRecord(next, content, clock.now());
      const line = encodeRecordLine(record);
      lines.push(line);
      next = apply(next, { record, offset: next.recordsBytes, bytes: Buffer.byteLength(line) + 1 });
    }
    await guard(() => options.records.append(lines));
    advance(next, [], []);
  }

  async function appendEvents(unstamped: Event[]): Promise<void> {
    const events = stampEvents(state, unstamped, clock.now());
    const lines: FreshLine[] = [];
    let next = state;
    for (const event of events) {
      const text = encodeEventLine(event);
      const offset = next.eventsBytes;
      const bytes = Buffer.byteLength(text) + 1;
      next = apply(next, { event, offset, bytes });
      lines.push({ seq: next.lastSeq, kind: lineKindOf(event), text, offset, bytes });
    }
    await guard(() => options.events.append(lines.map(({ text }) => text)));
    advance(next, events, lines);
  }

  /** Records that follow each other share one sync. */
  async function store(facts: Fact[]): Promise<void> {
    let records: RecordContent[] = [];
    for (const fact of facts) {
      if (fact.is === "record") {
        records.push(fact.content);
        continue;
      }
      if (records.length > 0) await appendRecords(records);
      records = [];
      if (fact.is === "events") {
        await appendEvents(fact.events);
      } else {
        const asked = await texts.asked(state, fact.resolution.requestId);
        await appendEvents([resolutionEvent(state, asked, fact.resolution)]);
      }
    }
    if (records.length > 0) await appendRecords(records);
  }

  function factsFor(command: Command): Fact[] {
    const decided = decide(state, command);
    if ("refusal" in decided) throw decided.refusal;
    return decided.facts;
  }

  async function storeFollowUps(): Promise<void> {
    const command = { is: "followUp" } as const;
    for (let facts = factsFor(command); facts.length > 0; facts = factsFor(command)) await store(facts);
  }

  return {
    get state(): State {
      return state;
    },
    async execute(command: Command): Promise<void> {
      await storeFollowUps();
      await store(factsFor(command));
      // The command itself is stored, and its caller must hear that. The supervisor tries these again.
      await storeFollowUps().catch(() => {});
    },
    needsSnapshot: () => hasEndedAttempt || logBytesOf(state) - snapshotBytes >= snapshotEveryBytes,
    async saveSnapshot(): Promise<void> {
      hasEndedAttempt = false;
      snapshotBytes = logBytesOf(state);
      const size = await options.writeSnapshot(state).catch(() => 0);
      snapshotEveryBytes = Math.max(limits.snapshotEveryBytes, growthPerSnapshot * size);
    },
  };
}
