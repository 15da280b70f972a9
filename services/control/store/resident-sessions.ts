import type { Logger } from "pino";
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Created } from "../../../gen/jaah/store/v1/records_pb.js";
import type { Clock } from "../../shared/base/clock.js";
import { refusal } from "../../shared/base/errors.js";
import type { Environment } from "../../shared/launch/environment.js";
import { phaseOf } from "../session/queries.js";
import { emptyState, type State } from "../session/state.js";
import { type Archive, type Archiver, createArchiver } from "./archiver.js";
import type { Changes } from "./changes.js";
import type { EndedReads } from "./ended-reads.js";
import type { FreshLine, FreshLines } from "./fresh-lines.js";
import { Damage, type LineFile, lineFileAt } from "./line-file.js";
import { createLocks } from "./locks.js";
import { lossOf } from "./loss.js";
import { restoringMarkers } from "./migration.js";
import { type OpenSession, openSession } from "./open-session.js";
import { byQueueOrder, type Queue } from "./queue.js";
import { recoverSession } from "./recover.js";
import { markSuspect, replaySession } from "./replay.js";
import { eventsFile, folderOf, recordsFile, type SessionFolders } from "./session-folders.js";
import { writeSnapshot } from "./snapshot.js";
import type { StoredTexts } from "./stored-texts.js";
import { createWriteHealth, type WriteHealth } from "./write-health.js";

/** A session as it stands. With damage, its state goes as far as its logs are sound. */
export interface Standing {
  state: State;
  damage?: string;
}

/** The writing side. A session is resident, which is to say in memory, from its first write until it has ended and is archived. */
export interface ResidentSessions {
  readonly resident: ReadonlyMap<string, OpenSession>;
  readonly damaged: ReadonlyMap<string, Required<Standing>>;
  readonly health: WriteHealth;
  readonly archiver: Archiver;
  noticeLoss(sessionId: string, lost?: string): void;
  onStored(listener: (events: Event[]) => void): void;
  has(sessionId: string): boolean;
  unavailable(sessionId: string): Error;
  markDamaged(state: State, damage: string): void;
  create(sessionId: string, created: Created, passedEnv?: Environment): Promise<void>;
  change<T>(sessionId: string, work: (session: OpenSession) => Promise<T> | T): Promise<T>;
  /** Reads a session's logs whole, since a reader has met damage in them, and marks it if that is so. */
  verify(sessionId: string): Promise<void>;
  isBeingRemoved(sessionId: string): boolean;
  /** Refuses each write to a session while `release` runs, and removes its folder if that says yes. */
  remove(sessionId: string, release: () => Promise<boolean>): Promise<boolean>;
  stop(): Promise<void>;
}

export interface ResidentSessionsOptions {
  folders: SessionFolders;
  texts: StoredTexts;
  changes: Changes;
  freshLines: FreshLines;
  queue: Queue;
  endedReads: EndedReads;
  archive: Archive;
  clock: Clock;
  log: Logger;
}

/** Recovers the sessions that have a marker. */
export async function recoverResidentSessions(options: ResidentSessionsOptions): Promise<ResidentSessions> {
  const { folders, texts, changes, freshLines, queue, endedReads, archive, clock, log } = options;
  const { disk, stateDir } = folders;
  const locks = createLocks();
  const restoreMarkers = restoringMarkers(disk, stateDir);
  const resident = new Map<string, OpenSession>();
  const damaged = new Map<string, Required<Standing>>();
  const creating = new Set<string>();
  const removing = new Set<string>();
  const health = createWriteHealth(log);
  const storedListeners: ((events: Event[]) => void)[] = [];
  const archiver = createArchiver({ clock, log, archive, stateOf: (id) => resident.get(id)?.state, letGo });

  function has(id: string): boolean {
    return resident.has(id) || damaged.has(id) || (!creating.has(id) && folders.exists(id));
  }

  async function writeLog(id: string, write: () => Promise<void>): Promise<void> {
    try {
      await write();
      health.forget(id);
    } catch (error) {
      noticeLoss(id);
      if (damaged.has(id)) throw unavailable(id);
      if (queue.states.has(id) && health.noteFailure(id, error)) changes.announce(id);
      throw error;
    }
  }

  function noticeLoss(id: string, lost?: string): void {
    const state = queue.states.get(id);
    const why = state && lossOf(stateDir, state, lost);
    if (state && why) markDamaged(state, `the run was ended, because ${why}`);
  }

  function keep(session: OpenSession): void {
    if (damaged.has(session.state.sessionId)) return;
    resident.set(session.state.sessionId, session);
    endedReads.forget(session.state.sessionId);
    queue.update(session.state);
  }

  function sessionOn(
    state: State,
    logs: { records: LineFile; events: LineFile },
    snapshotBytes: number,
  ): OpenSession {
    const id = state.sessionId;
    const session = openSession({
      ...logs,
      clock,
      texts,
      state,
      snapshotBytes,
      writeSnapshot: (latest) => writeSnapshot(disk, folderOf(stateDir, id), latest),
      async guard(write: () => Promise<void>): Promise<void> {
        if (damaged.has(id)) throw unavailable(id);
        if (removing.has(id)) throw refusal("BUSY", `session ${id} is being pruned; call again`);
        if (!resident.has(id) && !creating.has(id)) await takeUp(session);
        await health.watch(() => writeLog(id, write));
      },
      onStored(events: Event[], lines: FreshLine[]): void {
        keep(session);
        freshLines.publish(id, lines);
        for (const listener of storedListeners) listener(events);
        changes.announce(id);
      },
    });
    return session;
  }

  async function takeUp(session: OpenSession): Promise<void> {
    await restoreMarkers();
    await health.watch(() => folders.mark(session.state.sessionId));
    keep(session);
  }

  function markDamaged(state: State, damage: string): void {
    log.error({ session_id: state.sessionId, cause: damage }, "a session is damaged");
    damaged.set(state.sessionId, { state, damage });
    resident.delete(state.sessionId);
    health.forget(state.sessionId);
    queue.drop(state.sessionId);
    changes.announce(state.sessionId);
  }

  async function verify(id: string): Promise<void> {
    noticeLoss(id);
    if (damaged.has(id) || !has(id)) return;
    const replayed = await replaySession(stateDir, id, "whole");
    if (replayed?.damage === undefined) return;
    markDamaged(replayed.state, replayed.damage);
    // On a full disk it is forgotten at a restart, until the next reader meets it.
    await markSuspect(disk, folderOf(stateDir, id)).catch(() => {});
  }

  /** Undefined if the session is missing or damaged. */
  async function recover(id: string): Promise<OpenSession | undefined> {
    const recovered = await recoverSession(folders, id);
    if (recovered.is === "missing") return undefined;
    const { state, snapshotBytes } = recovered.replayed;
    if (recovered.is === "damaged") {
      markDamaged(state, recovered.damage);
      return undefined;
    }
    const session = sessionOn(state, recovered, snapshotBytes);
    if (recovered.migrated) keep(session);
    return session;
  }

  async function openFromDisk(id: string): Promise<OpenSession> {
    const session = has(id) ? await recover(id) : undefined;
    if (session === undefined) throw unavailable(id);
    // Someone has put back a session that had not ended, or has removed its marker.
    if (phaseOf(session.state) !== "ended") {
      await takeUp(session);
      changes.announce(id);
    }
    return session;
  }

  function unavailable(id: string): Error {
    const damage = damaged.get(id)?.damage;
    if (damage !== undefined) return new Damage(damage);
    return refusal(
      "SESSION_NOT_FOUND",
      `there is no session ${JSON.stringify(id)}; \`jaah ps --all\` lists them`,
    );
  }

  function change<T>(id: string, work: (session: OpenSession) => Promise<T> | T): Promise<T> {
    return locks.hold(id, async () => {
      if (damaged.has(id)) throw unavailable(id);
      const session = resident.get(id) ?? (await openFromDisk(id));
      try {
        return await work(session);
      } catch (error) {
        if (error instanceof Damage) await verify(id);
        throw error;
      } finally {
        updateCaches(session);
      }
    });
  }

  /** The caches are brought up to date after the caller has its answer. */
  function updateCaches(session: OpenSession): void {
    const id = session.state.sessionId;
    if (session.needsSnapshot()) void locks.hold(id, () => saveSnapshot(session));
    if (resident.has(id) && phaseOf(session.state) === "ended") archiver.request(id);
  }

  async function saveSnapshot(session: OpenSession): Promise<void> {
    const id = session.state.sessionId;
    const isReopened = resident.has(id) && resident.get(id) !== session;
    if (isReopened || removing.has(id) || damaged.has(id)) return;
    if (session.needsSnapshot()) await session.saveSnapshot();
  }

  /** Drops an archived session from memory, unless it has been resumed meanwhile. */
  function letGo(archived: State): Promise<void> {
    const id = archived.sessionId;
    return locks.hold(id, async () => {
      if (resident.get(id)?.state !== archived) return;
      await folders.unmark(id);
      resident.delete(id);
    });
  }

  async function create(id: string, created: Created, passedEnv?: Environment): Promise<void> {
    const logAt = (name: string): LineFile => lineFileAt(disk, folders.pathOf(id, name), 0);
    const session = sessionOn(emptyState(id), { records: logAt(recordsFile), events: logAt(eventsFile) }, 0);
    creating.add(id);
    try {
      await restoreMarkers();
      await health.watch(() => folders.create(id, passedEnv));
      await session.execute({ is: "create", created });
    } catch (error) {
      // Callers may try many ids on a full disk. What cannot be removed now is at the next start.
      await folders.discard(id).catch(() => {});
      throw error;
    } finally {
      creating.delete(id);
    }
  }

  async function remove(id: string, release: () => Promise<boolean>): Promise<boolean> {
    // A write that is in flight finishes first.
    await locks.hold(id, async () => removing.add(id));
    try {
      if (!(await release())) return false;
      await locks.hold(id, async () => {
        await folders.remove(id);
        // Only a damaged session still has its marker.
        if (damaged.delete(id)) await folders.unmark(id);
      });
    } finally {
      removing.delete(id);
      endedReads.forget(id);
    }
    changes.announce(id);
    return true;
  }

  await folders.emptyBin();
  const marked: OpenSession[] = [];
  for (const id of await folders.markedIds()) {
    const session = await recover(id);
    if (session) marked.push(session);
    else if (!damaged.has(id)) await folders.discard(id);
  }
  for (const session of marked.sort((a, b) => byQueueOrder(a.state, b.state))) {
    keep(session);
    updateCaches(session);
  }

  return {
    resident,
    damaged,
    health,
    archiver,
    noticeLoss,
    onStored: (listener) => storedListeners.push(listener),
    has,
    unavailable,
    markDamaged,
    create: (id, created, passedEnv) => locks.hold(id, () => create(id, created, passedEnv)),
    change,
    verify: (id) => locks.hold(id, () => verify(id)),
    isBeingRemoved: (id) => removing.has(id),
    remove,
    async stop(): Promise<void> {
      archiver.stop();
      await locks.drained();
    },
  };
}
