import { create } from "@bufbuild/protobuf";
import { Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import {
  type Session,
  SessionFilterSchema,
  SessionSchema,
  SessionState,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { batchLabel } from "../../shared/launch/batch-ids.js";
import type { Format } from "../arguments/flags.js";
import { watchSessions } from "../calls/session-changes.js";
import { screenOfSessions } from "../render/session-screen.js";
import { sessionChange } from "../render/sessions.js";
import { lookOf } from "../render/style.js";
import { counted } from "../render/words.js";
import { exitCodes } from "../terminal/exit.js";
import { canRedraw, note, printJson, printLines } from "../terminal/output.js";
import { jaah } from "../terminal/own-name.js";
import { createRedraw } from "../terminal/redraw.js";

/** Shows the sessions that have changed, of all that there are. */
type Show = (changed: Session[], all: Session[]) => Promise<void>;

/** Follows a batch's sessions until all have ended, which decides the exit code. */
export async function followBatch(
  node: NodeConnection,
  name: string,
  started: Session[],
  format: Format,
): Promise<void> {
  const byLabel = `--label ${batchLabel}=${name}`;
  const hint = `A question waits: ${jaah()} requests ${byLabel}`;
  const show = format === "text" && canRedraw(process.stdout) ? createTable(hint) : createLog(format, hint);
  const sessions = new Map(started.map((session) => [session.sessionId, session]));
  /** Those that were removed before their end was seen. */
  const lostIds: string[] = [];
  let unseenIds = new Set(sessions.keys());
  const filter = create(SessionFilterSchema, { labels: { [batchLabel]: name } });
  for await (const news of watchSessions(node, filter)) {
    const changed = news.sessions.filter(({ sessionId }) => sessions.has(sessionId));
    for (const session of changed) {
      sessions.set(session.sessionId, session);
      unseenIds.delete(session.sessionId);
    }
    for (const sessionId of [...news.prunedSessionIds, ...(news.inSnapshot ? [] : unseenIds)])
      if (!hasEnded(sessions.get(sessionId)) && sessions.delete(sessionId)) lostIds.push(sessionId);
    if (!news.inSnapshot) unseenIds = new Set();
    await show(changed, [...sessions.values()]);
    if (!news.inSnapshot && [...sessions.values()].every(hasEnded)) break;
  }

  const unsettled = [...sessions.values()].filter(({ outcome }) => outcome !== Outcome.SETTLED);
  for (const { taskId, message } of unsettled) note(`${taskId}: ${message ?? "it did not settle"}`);
  for (const sessionId of lostIds) note(`${sessionId}: it was removed, and its outcome is not known`);
  const settled = sessions.size - unsettled.length;
  note(
    `${settled} of ${counted(started.length, "task")} settled. See them with: ${jaah()} report ${byLabel}`,
  );
  process.exitCode = settled === started.length ? exitCodes.ok : exitCodes.failed;
}

function hasEnded(session: Session | undefined): boolean {
  return session?.state === SessionState.ENDED;
}

function isAsking({ openRequestIds }: Session): boolean {
  return openRequestIds.length > 0;
}

function createLog(format: Format, hint: string): Show {
  const look = lookOf(process.stdout);
  return async (changed) => {
    if (format === "json") await printJson(SessionSchema, changed);
    else await printLines(changed.map((session) => sessionChange(session, look)));
    if (changed.some(isAsking)) note(hint);
  };
}

function createTable(hint: string): Show {
  const redraw = createRedraw();
  return async (_changed, all) => {
    const footer = all.some(isAsking) ? [hint] : [];
    const rows = (process.stdout.rows || 24) - footer.length;
    // The task's id is enough to tell the rows apart, and leaves room for the prompt.
    const tasks = all.map((session) => ({ ...session, sessionId: session.taskId ?? session.sessionId }));
    await redraw([...screenOfSessions(tasks, rows, lookOf(process.stdout)), ...footer]);
  };
}
