import { timestampMs } from "@bufbuild/protobuf/wkt";
import {
  Cause,
  CauseSchema,
  ErrorClass,
  Outcome,
  OutcomeSchema,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { resultFault } from "../../shared/events/wording.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { outcomeTone } from "../../shared/wording/standing.js";
import { nextStepLines } from "./next-step.js";
import { setText } from "./page.js";
import { changesLine, notRebasedWords, resultStepLines } from "./result.js";
import type { Look } from "./style.js";
import { usageLine } from "./usage.js";
import { counted, dotted, linesOf, nameOf, oneLine, span } from "./words.js";

export { parkedFor } from "../../shared/wording/standing.js";

const stderrLines = 12;

/** How an ended session came out, and what it used. */
export function summaryLines(session: Session, look: Look): string[] {
  const { outcome, cause, task, worktree } = session;
  const mark = { [Outcome.SETTLED]: "✓", [Outcome.FAILED]: "✗" }[outcome as number] ?? "■";
  const facts = dotted(
    nameOf(CauseSchema, cause),
    verifiedWords(session),
    lengthOf(session),
    `session ${session.sessionId}`,
  );
  const notes = [task?.summary, worktree && changesLine(worktree), worktree?.path, usageLine(session.usage)];
  return [
    `${look.paint(outcomeTone(outcome), `${mark} ${nameOf(OutcomeSchema, outcome)}`)} · ${oneLine(facts)}`,
    ...notes.flatMap((text) => setText(text ?? "", { margin: "  ", tone: "dim", wrap: true }, look)),
    ...resultStepLines(session).map((line) => `  ${line}`),
  ];
}

function verifiedWords({ verified }: Session): string | undefined {
  if (verified === undefined) return undefined;
  return verified ? "verified" : "not verified";
}

/** The pauses between attempts would swamp the time of a session that has several. */
function lengthOf({ attempt, createdAt, endedAt }: Session): string | undefined {
  if (attempt > 1) return counted(attempt, "attempt");
  return createdAt && endedAt && span(timestampMs(endedAt) - timestampMs(createdAt));
}

/** An end's message less its notes, which the service appends in brackets. */
export function causeInWords({ message = "", notes }: Session): string {
  const listed = notes.join("; ");
  if (listed === "") return message;
  if (message.endsWith(` (${listed})`)) return message.slice(0, -` (${listed})`.length);
  return message.endsWith(`; ${listed})`) ? `${message.slice(0, -`; ${listed})`.length)})` : message;
}

/** What an end's reader must know: its notes, and unless it is a success its cause and what to do next. */
export function endLines(session: Session, env: NodeJS.ProcessEnv = process.env): string[] {
  const { state, outcome, cause, stderrTail = "" } = session;
  if (state !== SessionState.ENDED) return [];
  const notes = notesOf(session).map((text) => `jaah: note: ${oneLine(text)}`);
  if (outcome === Outcome.SETTLED) return notes;
  const tail = hasAgentFailed(session) ? linesOf(stderrTail).slice(-stderrLines) : [];
  const name = `${nameOf(OutcomeSchema, outcome)} (${nameOf(CauseSchema, cause)})`;
  const message = causeInWords(session);
  return [
    ...linesOf(`jaah: ${name}${message ? `: ${message}` : ""}`),
    ...notes,
    ...(tail.length > 0
      ? [
          hasGuest(session) ? "The last output there:" : "The agent's last stderr:",
          ...tail.map((line) => `  │ ${line}`),
        ]
      : []),
    ...nextStepLines(session, env).map(oneLine),
  ];
}

/** The service repeats unsaved work in the end's own notes, and it shows only once. */
function notesOf({ notes, worktree, missingOnto }: Session): string[] {
  const unsaved = (worktree?.unsaved ?? []).filter(
    (problem) => !notes.some((text) => text.includes(problem)),
  );
  const faults = unsaved.map((problem) => resultFault(problem));
  const rebase = missingOnto ? [notRebasedWords(missingOnto)] : [];
  return [...new Set([...notes, ...faults, ...rebase, ...(worktree?.notes ?? [])])];
}

/** Errors of the agent's class that are its answer, and no fault of its own. */
const answers: ReadonlySet<unknown> = new Set([
  "max_tokens",
  "max_turn_requests",
  "refusal",
  "setting_refused",
]);

/** Otherwise its stderr is noise, or the cause once more. */
function hasAgentFailed({ cause, errorClass, errorReason }: Session): boolean {
  if (cause === Cause.AGENT_EXIT) return true;
  if (cause !== Cause.AGENT_ERROR && cause !== Cause.LAUNCH_ERROR) return false;
  if (errorClass === ErrorClass.TRANSPORT) return errorReason !== "connection";
  // A service of release 0.1.0 gives no class.
  return (
    errorClass === ErrorClass.UNSPECIFIED || (errorClass === ErrorClass.AGENT && !answers.has(errorReason))
  );
}
