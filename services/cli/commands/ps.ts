import { create } from "@bufbuild/protobuf";
import type { Command } from "commander";
import type { ListSessionsResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import {
  type Session,
  type SessionFilter,
  SessionFilterSchema,
  SessionSchema,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { unendedStates } from "../../shared/listing/session-list.js";
import { type Format, type FormatFlag, formatFlag, labelFilterFlag, pairsOf } from "../arguments/flags.js";
import type { HistoryPageRequest } from "../calls/history.js";
import { watchSessions } from "../calls/session-changes.js";
import { connect } from "../connection/connect.js";
import { screenOfSessions } from "../render/session-screen.js";
import { sessionChange, sessionTable } from "../render/sessions.js";
import { lookOf } from "../render/style.js";
import { oneLine } from "../render/words.js";
import { canRedraw, note, printJson, printLines } from "../terminal/output.js";
import { createRedraw } from "../terminal/redraw.js";
import { pagesToPrint } from "./pages-to-print.js";

interface PsFlags extends FormatFlag {
  all?: boolean;
  label?: string[];
  watch?: boolean;
}

export function addPs(program: Command): void {
  program
    .command("ps")
    .description("list sessions that have not ended")
    .option("-a, --all", "ended ones too")
    .addOption(labelFilterFlag())
    .option("-w, --watch", "go on, and show each change")
    .addOption(formatFlag())
    .action(ps);
}

async function ps({ all, label, watch, format }: PsFlags, command: Command): Promise<void> {
  const states = all ? [] : unendedStates;
  const filter = create(SessionFilterSchema, { labels: pairsOf("--label", label), states });
  const node = await connect(command);
  if (watch) {
    return format === "text" && canRedraw(process.stdout)
      ? keepTable(node, filter)
      : printChanges(node, filter, format);
  }
  await printList(node, filter, format);
}

async function printList({ client }: NodeConnection, filter: SessionFilter, format: Format): Promise<void> {
  // The first page is a short one, so that it is there at once.
  const list = (request: HistoryPageRequest): Promise<ListSessionsResponse> =>
    client.listSessions({
      ...request,
      filter,
      pageSize: request.pageToken === "" ? limits.pageSize : request.pageSize,
    });
  let first: Session[] = [];
  let whole = true;
  for await (const { sessions, partial } of pagesToPrint(format, list)) {
    whole &&= partial === undefined;
    if (sessions.length === 0) continue;
    if (format === "json") {
      await printJson(SessionSchema, sessions);
      continue;
    }
    // A later page is laid out below the first, so its columns move only if they must.
    const lines = sessionTable([...first, ...sessions], lookOf(process.stdout));
    await printLines(first.length === 0 ? lines : lines.slice(-sessions.length));
    if (first.length === 0) first = sessions;
  }
  if (first.length > 0 || !whole || format === "json") return;
  note(filter.states.length === 0 ? "No sessions." : "No live sessions. --all lists ended ones.");
}

async function printChanges(node: NodeConnection, filter: SessionFilter, format: Format): Promise<void> {
  const look = lookOf(process.stdout);
  for await (const { sessions, prunedSessionIds } of watchSessions(node, filter)) {
    if (format === "json") {
      await printJson(SessionSchema, sessions);
      continue;
    }
    await printLines(sessions.map((session) => sessionChange(session, look)));
    await printLines(
      prunedSessionIds.map((sessionId) => `${oneLine(sessionId)}  ${look.paint("dim", "pruned")}`),
    );
  }
}

/** Redraws the table in place. A session that ends stays in it until it is pruned, so its outcome can be read. */
async function keepTable(node: NodeConnection, filter: SessionFilter): Promise<void> {
  const known = new Map<string, Session>();
  const redraw = createRedraw();
  for await (const { sessions, prunedSessionIds, inSnapshot } of watchSessions(node, filter)) {
    for (const sessionId of prunedSessionIds) known.delete(sessionId);
    for (const session of sessions) known.set(session.sessionId, session);
    if (inSnapshot) continue;
    const lines = screenOfSessions([...known.values()], process.stdout.rows || 24, lookOf(process.stdout));
    await redraw(lines);
  }
}
