import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJson } from "@bufbuild/protobuf";
import { GetUsageResponseSchema, UsageGroup } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { SessionSchema } from "../../gen/jaah/runtime/v1/session_pb.js";
import { jsonLines, processesIn, repository, until } from "../support/processes.js";

const template = (name) =>
  jsonLines(readFileSync(`${repository}fixtures/state-v1/sessions/asked/${name}`, "utf8"));
const [created, started] = template("records.jsonl");
const [start, usage, end] = ["session_start", "usage", "session_end"].map((kind) =>
  template("events.jsonl").find((event) => event.kind === kind),
);

export const longAgoMs = Date.UTC(2024, 0, 1);

/** Writes the logs of an ended session, with one `usage` event for each of `spent` and a message for each of `said`. It starts no process. */
export function writeEndedSession(
  home,
  { id, atMs = longAgoMs, labels = {}, task = "", account = null, spent = [{}], prompt = "ask", said = [] },
) {
  const ts = new Date(atMs).toISOString();
  const launch = { ...created.created.launch, session_id: id, task_id: task, labels, prompt };
  const records = [
    { ts, after_seq: 0, created: { ...created.created, launch } },
    { ts, after_seq: 0, attempt_started: { ...started.attempt_started, account_slug: account } },
  ];
  const reports = spent.map((figures) => ({ ...usage, data: { ...usage.data, ...figures } }));
  const messages = said.map((text, at) => ({
    ...usage,
    item_id: `item-${at}`,
    kind: "assistant_message",
    status: "completed",
    data: { text },
  }));
  const events = [start, ...messages, ...reports, end].map((event, at) => ({
    ...event,
    seq: at + 1,
    ts,
    session_id: id,
  }));
  const folder = join(home, "sessions", id);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(home, "format"))) {
    writeFileSync(join(home, "format"), "2\n");
    mkdirSync(join(home, "active"));
  }
  const text = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  writeFileSync(join(folder, "records.jsonl"), text(records));
  writeFileSync(join(folder, "events.jsonl"), text(events));
}

/** Sessions that differ in all that lists filter and sum by. Each has used 100 tokens in and 20 out. */
export function writeEndedSessions(home, count, from = 0) {
  const ids = [];
  for (let n = from; n < from + count; n++) {
    ids.push(`old-${String(n).padStart(6, "0")}`);
    writeEndedSession(home, {
      id: ids.at(-1),
      atMs: longAgoMs + (n % 365) * 86_400_000 + n,
      labels: { team: `team-${n % 3}` },
      task: `task-${n % 2}`,
      account: `account-${n % 4}`,
      spent: [{ model: `model-${n % 5}`, reported_cost_usd: 0.1 }],
    });
  }
  return ids;
}

export async function listAll(node, request = {}) {
  const sessions = [];
  for (let pageToken = ""; ; ) {
    const page = await node.retrying(() =>
      node.client.listSessions({ pageSize: 1000, ...request, pageToken }),
    );
    sessions.push(...page.sessions.map((session) => toJson(SessionSchema, session)));
    pageToken = page.nextPageToken;
    if (pageToken === "") return sessions;
  }
}

const groups = [UsageGroup.SESSION, UsageGroup.ACCOUNT, UsageGroup.MODEL, UsageGroup.DAY];

export async function usageOf(node, request = {}) {
  return toJson(GetUsageResponseSchema, await node.retrying(() => node.client.getUsage(request)));
}

/** Usage by each grouping, of all sessions and through each kind of filter. */
export function allUsage(node) {
  const filters = [undefined, { labels: { team: "team-1" } }, { taskId: "task-0", states: [7] }];
  return Promise.all(
    groups.flatMap((groupBy) => filters.map((filter) => usageOf(node, { groupBy, filter }))),
  );
}

export const pruneAll = (node) => node.client.pruneSessions({ olderThan: { seconds: 0n } });

export const indexStatus = async (node) => (await node.client.getStatus({})).index;

/** The pid of the index's process of a test's own service. */
export async function indexPid(node) {
  return (await until(() => processesIn(node.root).find(({ command }) => command.includes("jaahd-index"))))
    .pid;
}

export function flipByte(path, offsetIn) {
  const content = readFileSync(path);
  content[offsetIn(content)] ^= 1;
  writeFileSync(path, content, { flag: "r+" });
}
