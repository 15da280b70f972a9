import type { Logger } from "pino";
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Created } from "../../../gen/jaah/store/v1/records_pb.js";
import type { Clock } from "../../shared/base/clock.js";
import { refusal } from "../../shared/base/errors.js";
import type { Environment } from "../../shared/launch/environment.js";
import type { Command } from "../session/decide.js";
import { queueIsFull } from "../session/launch.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import type { Archive } from "./archiver.js";
import { type Changes, createChanges } from "./changes.js";
import { createEndedReads } from "./ended-reads.js";
import { createFreshLines, type FreshLines } from "./fresh-lines.js";
import { createLocks } from "./locks.js";
import type { OpenSession } from "./open-session.js";
import { createQueue, type Queue } from "./queue.js";
import { recoverResidentSessions, type Standing } from "./resident-sessions.js";
import type { SessionFolders } from "./session-folders.js";
import { createStoredTexts, type StoredTexts } from "./stored-texts.js";

/** Every session of the node. */
export interface Sessions {
  readonly changes: Changes;
  readonly freshLines: Pick<FreshLines, "open">;
  readonly texts: StoredTexts;
  readonly folders: SessionFolders;
  readonly queue: Pick<Queue, "states" | "counts" | "reserve">;
  /** The sessions that have not ended, and the ended ones that are not archived yet. */
  resident(): Iterable<State>;
  readonly damaged: ReadonlyMap<string, Required<Standing>>;
  readonly health: { storageError?: string };
  /** Why a session's latest write has failed, if it has. A change is announced when that begins. */
  storageErrorOf(sessionId: string): string | undefined;
  /** Marks an unended session as damaged if its logs are gone, or if the caller names what is. */
  noticeLoss(sessionId: string, lost?: string): void;
  /** Hears of events as soon as they are synced. */
  onStored(listener: (events: Event[]) => void): void;
  has(sessionId: string): boolean;
  /** Takes no lock and writes nothing. */
  read(sessionId: string): Promise<Standing>;
  /** The same, for a session that may have been pruned. */
  find(sessionId: string): Promise<Standing | undefined>;
  /** Stores a session, and says false if the id is taken. `prepare` may be slow, and holds up no other verb. */
  add(sessionId: string, prepare: () => Promise<NewSession>): Promise<boolean>;
  /** Runs work unless the id is taken, and keeps a start under that id waiting. */
  whileUnused(sessionId: string, work: () => Promise<void>): Promise<void>;
  /** Runs work under the session's lock, so it must be quick. */
  change<T>(sessionId: string, work: (session: OpenSession) => Promise<T> | T): Promise<T>;
  /** Executes one command, and gives the state after it. */
  execute(sessionId: string, command: Command): Promise<State>;
  /** Opens a session and changes nothing. That migrates and archives one of format 1, and takes up an unended one. */
  open(sessionId: string): Promise<void>;
  /**
   * For a reader that has met damage. It throws SESSION_NOT_FOUND if the session has only been pruned under it.
   * Otherwise it reads the logs whole, and marks the session if they are damaged.
   */
  verify(state: State): Promise<void>;
  /** Keeps a session's resumes, removals and saves on demand apart. They may be slow, and hold up no other verb. */
  exclusively<T>(sessionId: string, work: () => Promise<T>): Promise<T>;
  /** Removes an ended or damaged session if `release` agrees. That may be slow: it holds no lock, and a resume must wait. */
  remove(sessionId: string, release: (state: State) => Promise<boolean>): Promise<boolean>;
  /** Resolves when the writes in flight are done. */
  stop(): Promise<void>;
}

export interface NewSession {
  created: Created;
  passedEnv?: Environment;
  /** Hears whether the session was stored, before its id can be used again. */
  finish?(isStored: boolean): Promise<void>;
}

export interface SessionsOptions {
  folders: SessionFolders;
  clock: Clock;
  log: Logger;
  archive: Archive;
}

export async function openSessions(options: SessionsOptions): Promise<Sessions> {
  const { folders, clock } = options;
  const changes = createChanges(clock);
  const freshLines = createFreshLines();
  const texts = createStoredTexts(folders.stateDir);
  const queue = createQueue();
  const endedReads = createEndedReads(folders.stateDir);
  const writer = await recoverResidentSessions({ ...options, texts, changes, freshLines, queue, endedReads });
  const { resident, damaged, archiver, has, unavailable, markDamaged, change } = writer;
  /** Keeps a session's creation and its removal apart, without holding up its other verbs. */
  const lifeLocks = createLocks();
  const slowVerbLocks = createLocks();

  async function find(id: string): Promise<Standing | undefined> {
    const known = damaged.get(id) ?? resident.get(id);
    if (known) return { state: known.state, damage: damaged.get(id)?.damage };
    const replayed = has(id) ? await endedReads.read(id) : undefined;
    if (replayed === "stale" || resident.has(id) || damaged.has(id)) return find(id);
    if (replayed === undefined || (writer.isBeingRemoved(id) && replayed.damage)) return undefined;
    const { state, damage } = replayed;
    if (damage !== undefined) markDamaged(state, damage);
    return { state, damage };
  }

  async function read(id: string): Promise<Standing> {
    const standing = await find(id);
    if (standing === undefined) throw unavailable(id);
    return standing;
  }

  async function add(id: string, prepare: () => Promise<NewSession>): Promise<boolean> {
    // A folder with only a torn first record holds no session.
    if (has(id) && (await find(id))) return false;
    const reservation = queue.reserve();
    if (reservation === undefined) throw queueIsFull();
    try {
      const { created, passedEnv, finish } = await prepare();
      await writer
        .create(id, { ...created, ticket: BigInt(reservation.ticket()) }, passedEnv)
        .finally(() => finish?.(has(id)));
      return true;
    } finally {
      reservation.release();
    }
  }

  async function remove(id: string, release: (state: State) => Promise<boolean>): Promise<boolean> {
    if (queue.states.has(id) || !has(id)) return false;
    return writer.remove(id, async () => {
      const { state, damage } = await read(id);
      if (damage === undefined && phaseOf(state) !== "ended") return false;
      // The ledger must have the session's usage before its logs go.
      await archiver.finish(id);
      return release(state);
    });
  }

  return {
    changes,
    freshLines,
    texts,
    folders,
    queue,
    *resident() {
      for (const { state } of resident.values()) yield state;
    },
    damaged,
    health: writer.health.node,
    storageErrorOf: writer.health.errorOf,
    noticeLoss: writer.noticeLoss,
    onStored: writer.onStored,
    has,
    read,
    find,
    add: (id, prepare) => lifeLocks.hold(id, () => add(id, prepare)),
    whileUnused: (id, work) => lifeLocks.hold(id, async () => (has(id) ? undefined : work())),
    change,
    execute: (id, command) =>
      change(id, async (session) => {
        await session.execute(command);
        return session.state;
      }),
    async open(id: string): Promise<void> {
      await change(id, () => {});
      await archiver.finish(id);
    },
    async verify({ sessionId, createdAtMs }: State): Promise<void> {
      await writer.verify(sessionId);
      const { state, damage } = await read(sessionId);
      if (damage === undefined && state.createdAtMs !== createdAtMs) throw prunedMeanwhile(sessionId);
    },
    exclusively: slowVerbLocks.hold,
    remove: (id, release) => lifeLocks.hold(id, () => remove(id, release)),
    async stop(): Promise<void> {
      await slowVerbLocks.drained();
      await lifeLocks.drained();
      await writer.stop();
    },
  };
}

export function prunedMeanwhile(sessionId: string): Error {
  return refusal("SESSION_NOT_FOUND", `session ${sessionId} has been pruned, and its id is now another's`);
}
