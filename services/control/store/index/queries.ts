import { limits } from "../../../shared/base/limits.js";
import { ledgerEntryOf } from "../ledger.js";
import type { SessionEntry } from "../session-entry.js";
import { readCursorSync } from "../session-folders.js";
import { rowsPerTurn } from "./catch-up.js";
import type { OpenIndex } from "./open-index.js";
import type { InputOf, ListedSession, OutputOf, SessionQuery } from "./protocol.js";
import { encodedSession, rowsAfterId, type SessionRow, selectSessionRows } from "./session-rows.js";
import { ledgerLineOf } from "./usage-rows.js";

export async function putEntry(
  { file, folders }: OpenIndex,
  entry: SessionEntry,
): Promise<number | undefined> {
  await folders.put(entry);
  const line = ledgerLineOf(file.database, ledgerEntryOf(entry));
  return line?.lastSeq === Number(entry.session.lastSeq) ? line.offset : undefined;
}

/** Each row that goes out has been compared with its logs, so a change by hand never shows in a list as it was. */
export async function listIndexedSessions(
  { file, folders }: OpenIndex,
  query: SessionQuery,
): Promise<ListedSession[]> {
  const compared = new Set<string>();
  for (;;) {
    const rows = withinPageBytes(selectSessionRows(file.database, query, query.afterKey, query.limit));
    const stale = rows.filter((row) => !compared.has(row.sessionId) && folders.isStale(row));
    if (stale.length === 0) {
      return rows.map((row) => ({
        ageKey: row.ageKey,
        encoded: encodedSession(row, query.withSummary ?? false),
      }));
    }
    for (const { sessionId } of rows) compared.add(sessionId);
    for (const { sessionId } of stale) await folders.read(sessionId);
  }
}

/** The rows that fit, and one more. The first always fits. */
function withinPageBytes(rows: SessionRow[]): SessionRow[] {
  let bytes = 0;
  for (const [at, { session }] of rows.entries()) {
    bytes += session.byteLength;
    if (at > 0 && bytes > limits.pageBytes) return rows.slice(0, at + 1);
  }
  return rows;
}

export function findUnsent(
  { file, folders }: OpenIndex,
  stateDir: string,
  { cursorName, afterId, sinceMs = 0 }: InputOf<"unsent">,
): OutputOf<"unsent"> {
  const rows = rowsAfterId(file.database, afterId, rowsPerTurn);
  const unsent = rows
    .filter(({ endedMs }) => endedMs >= sinceMs)
    .filter(
      (row) => readCursorSync(stateDir, row.sessionId, cursorName) !== row.lastSeq || folders.isStale(row),
    );
  return { sessionIds: unsent.map(({ sessionId }) => sessionId), lastId: rows.at(-1)?.sessionId };
}
