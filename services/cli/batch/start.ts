import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { StartSessionResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, reasonOf, refusal } from "../../shared/base/errors.js";
import { callerVariables } from "../../shared/client/caller-variables.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { batchIdOf } from "../../shared/launch/batch-ids.js";
import { need } from "../../shared/launch/invalid.js";
import { noDeadline } from "../calls/deadline.js";
import { sessionIn } from "../calls/queries.js";
import { counted } from "../render/words.js";
import { note } from "../terminal/output.js";
import type { BatchFile, FileTask } from "./file.js";
import { type ChosenBatch, chooseBatch } from "./last-batch.js";
import { launchOfTask } from "./launches.js";
import { openStartedList, type StartedList } from "./started-list.js";

interface Starting {
  node: NodeConnection;
  file: BatchFile;
  batch: ChosenBatch;
}

/** Starts the tasks that the batch lacks, and gives the sessions of the file's tasks in its order. */
export async function startBatch(node: NodeConnection, file: BatchFile, again: boolean): Promise<Session[]> {
  const list = await openStartedList(file.name);
  try {
    const batch = await chooseBatch(node, { name: file.name, again, notedIds: list.sessionIds });
    for (const { sessionId } of batch.sessions.values()) await list.add(sessionId);
    const starting = { node, file, batch };
    const due = file.tasks.filter(({ id }) => !batch.sessions.has(id) && !batch.startedTasks.has(id));
    await checkTasks(starting, due);
    await noteWhatIsJoined(starting, due);
    await startTasks(starting, due, list);
    return file.tasks.flatMap(({ id }) => batch.sessions.get(id) ?? []);
  } finally {
    await list.close();
  }
}

/** A launch is made anew for each call, since a thousand with their attachments would not fit in memory. */
async function send(
  { node, file, batch }: Starting,
  task: FileTask,
  validateOnly: boolean,
): Promise<StartSessionResponse & { launch: Launch }> {
  const launch = await launchOfTask(file, task, batch.stamp);
  const isPlaced = node.inFleet || Object.keys(launch.nodeLabels).length === 0;
  need(isPlaced, "node_labels", "they choose a node of a fleet, so they need --fleet");
  const request = { launch, validateOnly, ...(await callerVariables(node, { launch })) };
  return { ...(await node.client.startSession(request, noDeadline)), launch };
}

/** Names all that is wrong at once, and a fault of the defaults only once. */
async function checkTasks(starting: Starting, tasks: FileTask[]): Promise<void> {
  const { path, parallel } = starting.file;
  const idsByProblem = new Map<string, string[]>();
  const folders: string[] = [];
  for (const task of tasks) {
    try {
      const { launch } = await send(starting, task, true);
      if (!launch.createWorktree) folders.push(launch.worktree);
    } catch (error) {
      if (reasonOf(error) !== "LAUNCH_INVALID" && reasonOf(error) !== "KEY_IN_LAUNCH") throw error;
      idsByProblem.set(messageOf(error), [...(idsByProblem.get(messageOf(error)) ?? []), task.id]);
    }
  }
  const lines = [...idsByProblem].map(([problem, ids]) => `${path}: ${tasksNamed(ids)}: ${problem}`);
  if (lines.length > 0) throw refusal("LAUNCH_INVALID", [...lines, "Nothing was started."].join("\njaah: "));
  if (parallel > 1 && new Set(folders).size < folders.length)
    note("jaah: warning: several tasks will work in one folder at once; worktree = true gives each its own");
}

function tasksNamed(ids: string[]): string {
  return `${ids.length === 1 ? "task" : "tasks"} ${ids.join(", ")}`;
}

/** Says where the file and its last batch differ, since that batch goes on as it was started. */
async function noteWhatIsJoined(starting: Starting, due: FileTask[]): Promise<void> {
  const { file, batch } = starting;
  if (batch.sessions.size === 0) return;
  const news = due.length === 0 ? ", so nothing new is started" : "";
  note(`Joining the batch ${batchIdOf(file.name, batch.stamp)}${news}. --again starts another.`);
  const ids = file.tasks.map(({ id }) => id);
  const edited: string[] = [];
  for (const task of file.tasks.filter(({ id }) => batch.sessions.has(id))) {
    await send(starting, task, true).catch((error: unknown) => {
      if (reasonOf(error) === "SESSION_EXISTS") edited.push(task.id);
      else note(`jaah: warning: task ${task.id} is left as it was started: ${messageOf(error)}`);
    });
  }
  const differences = {
    "Changed since the start, and left as started": edited,
    "Removed since the start, and not started again": ids.filter(
      (id) => batch.startedTasks.has(id) && !batch.sessions.has(id),
    ),
    "No longer in the file, and left alone": [...batch.sessions.keys()].filter((id) => !ids.includes(id)),
  };
  for (const [words, tasks] of Object.entries(differences))
    if (tasks.length > 0) note(`${words}: ${tasks.join(", ")}`);
}

async function startTasks(starting: Starting, tasks: FileTask[], list: StartedList): Promise<void> {
  const { file, batch } = starting;
  for (const [index, task] of tasks.entries()) {
    const response = await send(starting, task, false).catch((error: unknown) => {
      note(
        `Task ${task.id} could not be started, after ${index} of ${tasks.length}. Run the file again for the rest.`,
      );
      throw error;
    });
    batch.sessions.set(task.id, sessionIn(response));
    await list.add(response.launch.sessionId);
  }
  if (tasks.length === 0) return;
  const batchId = batchIdOf(file.name, batch.stamp);
  note(
    `Started ${counted(tasks.length, "task")} of the batch ${batchId}, at most ${file.parallel} at a time.`,
  );
}
