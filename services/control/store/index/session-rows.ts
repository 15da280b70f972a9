import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import type { Timestamp } from "@bufbuild/protobuf/wkt";
import {
  type Session,
  type SessionFilter,
  SessionSchema,
  SessionState,
} from "../../../../gen/jaah/runtime/v1/session_pb.js";
import { ageKey, endedMsOf } from "../../../shared/listing/session-list.js";
import type { Database } from "./database.js";
import { allOf, type Condition, conditionsOf, filterColumnsOf, isUnsettled, timeColumn } from "./tables.js";

export interface SessionSelection {
  filter?: SessionFilter;
  /** Only those that ended at or before this time. */
  endedByMs?: number;
  /** Only those that had not ended before this time. */
  activeSince?: Timestamp;
  /** Sessions of which the caller has a newer picture. */
  exceptIds: string[];
}

export interface SessionRow {
  sessionId: string;
  stamp: string;
  ageKey: string;
  /** An encoded Session without its summary. */
  session: ArrayBuffer;
  /** An encoded Session with nothing but its summary. */
  summary: ArrayBuffer;
}

const rowColumns = "session_id AS sessionId, stamp, age_key AS ageKey, session, summary";

export function putSessionRow(database: Database, session: Session, stamp: string): void {
  database.put("sessions", {
    session_id: session.sessionId,
    age_key: ageKey(session),
    stamp,
    damaged: Number(session.damage !== undefined),
    ...filterColumnsOf(session),
    ended_ms: endedMsOf(session),
    last_seq: Number(session.lastSeq),
    session: Buffer.from(toBinary(SessionSchema, { ...session, summary: undefined })),
    summary: Buffer.from(toBinary(SessionSchema, create(SessionSchema, { summary: session.summary }))),
  });
}

export function deleteSessionRow(database: Database, sessionId: string): void {
  database.run("DELETE FROM sessions WHERE session_id = ?", [sessionId]);
}

/** Protobuf reads two messages in a row as one with the fields of both. */
export function encodedSession({ session, summary }: SessionRow, withSummary: boolean): Uint8Array {
  return Buffer.concat([session, ...(withSummary ? [summary] : [])].map((part) => new Uint8Array(part)));
}

export function decodeSession(encoded: Uint8Array): Session {
  return fromBinary(SessionSchema, encoded);
}

export function sessionRow(database: Database, sessionId: string): SessionRow | undefined {
  const sql = `SELECT ${rowColumns} FROM sessions WHERE session_id = ?`;
  return database.all<SessionRow>(sql, [sessionId])[0];
}

export function stampInRow(database: Database, sessionId: string): string | undefined {
  const sql = "SELECT stamp FROM sessions WHERE session_id = ?";
  return database.all<{ stamp: string }>(sql, [sessionId])[0]?.stamp;
}

export function indexedIds(database: Database): string[] {
  // One row is many times faster to fetch than one for each session.
  const [row] = database.all<{ ids: string }>("SELECT json_group_array(session_id) AS ids FROM sessions");
  return JSON.parse(row?.ids ?? "[]");
}

export function hasMoreRowsThan(database: Database, count: number): boolean {
  return database.all("SELECT id FROM sessions LIMIT 1 OFFSET ?", [count]).length > 0;
}

export function unsettledRows(database: Database): { sessionId: string; stamp: string }[] {
  return database.all(`SELECT session_id AS sessionId, stamp FROM sessions WHERE ${isUnsettled}`);
}

/** For a walk over all rows, some at a time. */
export function rowsAfterId(
  database: Database,
  afterId: string,
  limit: number,
): {
  sessionId: string;
  stamp: string;
  state: SessionState;
  damaged: number;
  lastSeq: number;
  endedMs: number;
}[] {
  return database.all(
    `SELECT session_id AS sessionId, stamp, state, damaged, last_seq AS lastSeq, ended_ms AS endedMs FROM sessions
     WHERE session_id > ? ORDER BY session_id LIMIT ?`,
    [afterId, limit],
  );
}

/** Oldest first. */
export function selectSessionRows(
  database: Database,
  selection: SessionSelection,
  afterKey: string,
  limit: number,
): SessionRow[] {
  const { sql, parameters } = conditionOf(selection);
  return database.all(
    `SELECT ${rowColumns} FROM sessions
     WHERE age_key > ? AND ${sql} ORDER BY age_key LIMIT ?`,
    [afterKey, ...parameters, limit],
  );
}

export function countSessionRows(database: Database, selection: SessionSelection): number {
  const { sql, parameters } = conditionOf(selection);
  return (
    database.all<{ n: number }>(`SELECT count(*) AS n FROM sessions WHERE ${sql}`, parameters)[0]?.n ?? 0
  );
}

function conditionOf({ filter, endedByMs, activeSince, exceptIds }: SessionSelection): Condition {
  const conditions = conditionsOf(filter);
  if (endedByMs !== undefined) conditions.push({ sql: "ended_ms <= ?", parameters: [endedByMs] });
  if (activeSince !== undefined) {
    const sql = `(state <> ${SessionState.ENDED} OR ended_ms >= ?)`;
    conditions.push({ sql, parameters: [timeColumn(activeSince)] });
  }
  conditions.push({
    sql: "session_id NOT IN (SELECT value FROM json_each(?))",
    parameters: [JSON.stringify(exceptIds)],
  });
  return allOf(conditions);
}
