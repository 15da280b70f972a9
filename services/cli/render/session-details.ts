import { toJson } from "@bufbuild/protobuf";
import { durationMs, ValueSchema } from "@bufbuild/protobuf/wkt";
import { CapabilitiesSchema, CauseSchema, type Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Supervision, SupervisionSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import {
  type Session,
  SessionState,
  TaskState,
  TaskStateSchema,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { LandingKindSchema } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { toPlain } from "../../shared/base/plain/write.js";
import { visibleJson, visibleLine } from "../../shared/base/terminal-text.js";
import { isReleased } from "../../shared/listing/released.js";
import { jaah } from "../terminal/own-name.js";
import { causeInWords } from "./ending.js";
import { limitWords, usedWords } from "./resources.js";
import { changedLines } from "./result.js";
import { sandboxLines } from "./sandbox.js";
import { checksWords, stateOf } from "./sessions.js";
import type { Look } from "./style.js";
import { details } from "./table.js";
import { usageLine } from "./usage.js";
import { counted, dotted, figure, moment, nameOf, oneLine, span } from "./words.js";

type Fields = Parameters<typeof details>[0];

function pairLines(pairs: Record<string, string>): string {
  return Object.entries(pairs)
    .map((pair) => oneLine(pair.join("=")))
    .join("\n");
}

export function sessionDetails(session: Session, look: Look): string[] {
  const { task, worktree, capabilities } = session;
  const ended = session.state === SessionState.ENDED;
  const waits = session.state === SessionState.QUEUED || session.state === SessionState.PARKED;
  const abilities = Object.entries(capabilities ? toPlain(CapabilitiesSchema, capabilities) : {});
  const hasTask = session.supervision === Supervision.TASK || task?.state !== TaskState.OPEN;
  const taskState = task && hasTask && nameOf(TaskStateSchema, task.state);
  return details(
    {
      Session: session.sessionId,
      State: dotted(
        stateOf(session).text,
        placeInQueue(session),
        waits && session.message,
        isReleased(session) && "it has given up its slot, and an answer resumes it",
      ),
      Node: session.node,
      Cause: ended && dotted(nameOf(CauseSchema, session.cause), causeInWords(session)),
      Notes: session.notes.join("\n"),
      Damage: session.damage,
      Storage: session.storageError,
      Prompt: session.title,
      Agent: session.provider,
      Model: session.model,
      Options: pairLines(session.options),
      Can: abilities.flatMap(([name, has]) => (has ? name : [])).join(", "),
      Account: session.accountSlug,
      Supervision: nameOf(SupervisionSchema, session.supervision),
      Task: dotted(session.taskId, taskState, task?.summary),
      Checks: checksWords(session),
      Result: session.result && visibleJson(JSON.stringify(toJson(ValueSchema, session.result))),
      Batch: session.batchId,
      Labels: pairLines(session.labels),
      Folder: visibleLine(session.cwd),
      Launcher: session.launcher,
      Container: session.container,
      Sandbox: session.sandboxAllows && sandboxLines(session.sandboxAllows).join("\n"),
      ...(worktree && worktreeFields(session, worktree)),
      Attempt: dotted(
        String(session.attempt),
        session.hostPid !== undefined && `host pid ${session.hostPid}`,
      ),
      "Started by": oneLine(session.startedBy ?? ""),
      Created: session.createdAt && moment(session.createdAt),
      "Last activity": session.updatedAt && moment(session.updatedAt),
      Ended: session.endedAt && moment(session.endedAt),
      Resumes: session.resumesAt && moment(session.resumesAt),
      Worked:
        session.workTime &&
        dotted(span(durationMs(session.workTime)), session.hostPid !== undefined && "before this attempt"),
      Limits: limitWords(session.resourceLimits),
      Resources: usedWords(session.resources),
      Events: figure(session.lastSeq),
      Usage: usageLine(session.usage),
      Requests: session.openRequestIds.join("\n"),
      Stderr: session.stderrTail,
      Message: session.finalMessage,
      "Whole message":
        session.finalMessageSeq === undefined
          ? undefined
          : `too long to show here; read it with: ${jaah()} events ${session.sessionId} --after ${session.finalMessageSeq - 1n}`,
    },
    look,
  );
}

function placeInQueue({ queuePosition, batchId }: Session): string | undefined {
  if (queuePosition === undefined) return undefined;
  return `number ${figure(queuePosition)} in ${batchId ? "its batch's" : "the"} queue`;
}

/** The saved commits. A branch stands beside the work only with what it lacks of it. */
function worktreeFields({ stat, landing, state }: Session, worktree: Worktree): Fields {
  const { branch, head, base, result, uncommitted, unsaved, notes, changedPaths } = worktree;
  const mayHaveMoved = state !== SessionState.ENDED && result !== undefined;
  return {
    Branch: dotted(
      visibleLine(branch) || "none",
      head,
      uncommitted && "it lacks the uncommitted work, which the result has",
    ),
    Base: base,
    "Result commit": result && dotted(result, mayHaveMoved && "as it was last saved"),
    Changes: stat && (stat.files > 0 ? `${changedLines(stat)} in ${counted(stat.files, "file")}` : "none"),
    Changed: changedPaths.map(visibleLine).join("\n"),
    "Not saved": unsaved.map(oneLine).join("\n"),
    "Worktree notes": notes.map(oneLine).join("\n"),
    Landed:
      landing &&
      dotted(
        nameOf(LandingKindSchema, landing.kind),
        visibleLine(landing.target),
        visibleLine(landing.commit),
      ),
  };
}
