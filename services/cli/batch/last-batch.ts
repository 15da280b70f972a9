import { UsageGroup } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { batchLabel, parseTaskSessionId, stampAt, taskOfSession } from "../../shared/launch/batch-ids.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { noDeadline } from "../calls/deadline.js";

/** The batch that a command adds to: the last of its name, or a new one. */
export interface ChosenBatch {
  stamp: string;
  /** Its sessions, by task. */
  sessions: Map<string, Session>;
  /** The tasks that it has started, whose sessions may have been removed since. */
  startedTasks: Set<string>;
}

interface Choice {
  name: string;
  again: boolean;
  /** The sessions that the caller is known to have started under this name, on any node. */
  notedIds: Iterable<string>;
}

/** A batch is over once its last session is removed, and the file then starts a new one. */
export async function chooseBatch(
  node: NodeConnection,
  { name, again, notedIds }: Choice,
): Promise<ChosenBatch> {
  const filter = { labels: { [batchLabel]: name } };
  const pages = await allPages((page) => node.client.listSessions({ filter, ...page }, noDeadline));
  const present = pages.flatMap(({ sessions }) => sessions).filter(taskOfSession);
  const stampOf = (session: Session): string => taskOfSession(session)?.stamp ?? "";
  const last = present.map(stampOf).sort().at(-1);
  const knownIds = [...notedIds, ...(await idsInLedger(node, filter))];
  const known = knownIds.flatMap((sessionId) => parseTaskSessionId(name, sessionId) ?? []);
  if (last === undefined || again) {
    const stamp = stampAfter([last ?? "", ...known.map((task) => task.stamp)]);
    return { stamp, sessions: new Map(), startedTasks: new Set() };
  }
  const sessions = present.filter((session) => stampOf(session) === last);
  return {
    stamp: last,
    sessions: new Map(sessions.map((session) => [session.taskId ?? "", session])),
    startedTasks: new Set(known.filter(({ stamp }) => stamp === last).map(({ taskId }) => taskId)),
  };
}

/** A node's ledger still has the removed sessions that used a model, whoever started them. */
async function idsInLedger(
  node: NodeConnection,
  filter: { labels: Record<string, string> },
): Promise<string[]> {
  if (node.inFleet) return [];
  const query = { filter, groupBy: UsageGroup.SESSION, skipTotal: true };
  const pages = await allPages((page) => node.client.getUsage({ ...query, ...page }, noDeadline));
  return pages.flatMap(({ rows }) => rows).flatMap(({ key }) => key ?? []);
}

/** Later than all that were used, even within one second or after the clock was set back. */
function stampAfter(stamps: string[]): string {
  const now = stampAt(Date.now());
  const latest = stamps.sort().at(-1) ?? "";
  return now > latest ? now : String(Number(latest) + 1).padStart(latest.length, "0");
}
