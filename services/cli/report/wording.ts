// What a report's text and its markdown both say.
import { Cause, CauseSchema, Outcome, OutcomeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { formatDuration } from "../../shared/base/duration.js";
import { checksWords, landedWord, stateOf } from "../render/sessions.js";
import { counted, dotted, figure, money, nameOf, span } from "../render/words.js";
import type { Scope } from "./gather.js";
import { type Sum, type Totals, totalsOf } from "./totals.js";

export { needHeadings } from "../../shared/wording/needs.js";

export const nothingNeeded = "Nothing needs you.";

export const columnTitles = ["Run", "Outcome", "Checks", "Changes", "Worked", "Cost"];

/** Untrusted, for its labels. */
export function scopeWords({ labels, since }: Scope): string {
  const pairs = Object.entries(labels).map((pair) => pair.join("="));
  const which = pairs.length > 0 ? `Runs labelled ${pairs.join(" and ")}` : "Runs";
  if (since === undefined) return `${which}.`;
  const ago = since.agoMs === 86_400_000 ? "24h" : formatDuration(since.agoMs);
  const others = since.isDefault ? " Choose others with --since or --label." : "";
  return `${which} that have not ended, or ended in the last ${ago}.${others}`;
}

function outcomeWords(session: Session): string {
  const { state, outcome, cause, landing, damage } = session;
  if (state !== SessionState.ENDED) return stateOf(session).text;
  if (damage !== undefined) return "damaged";
  const why =
    outcome === Outcome.SETTLED || cause === Cause.UNSPECIFIED ? "" : ` (${nameOf(CauseSchema, cause)})`;
  const landed = landing === undefined ? "" : `, ${landedWord(landing)}`;
  return `${nameOf(OutcomeSchema, outcome)}${why}${landed}`;
}

function sumWords({ value, isLowerBound }: Sum, words: (value: number) => string): string {
  return value === undefined ? "-" : `${isLowerBound ? "≥" : ""}${words(value)}`;
}

function figuresOf({ files, insertions, deletions, workMs, costUsd }: Totals): string[] {
  const changes =
    files === 0 ? "-" : `+${figure(insertions)} -${figure(deletions)} in ${counted(files, "file")}`;
  return [changes, sumWords(workMs, span), sumWords(costUsd, money)];
}

/** The cells that follow a run's id. None holds an agent's or a user's text. */
export function runCells(session: Session): string[] {
  const outcome = `${outcomeWords(session)}${session.sandbox ? ", sandboxed" : ""}`;
  return [outcome, checksWords(session) ?? "-", ...figuresOf(totalsOf([session]))];
}

export function totalCells(totals: Totals): string[] {
  return ["", "", ...figuresOf(totals)];
}

export function countWords({ counts, tokens }: Totals): string {
  const all = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const parts = [...counts].map(([name, count]) => `${figure(count)} ${name}`);
  return dotted(`${counted(all, "run")}: ${parts.join(", ")}`, tokens > 0 && counted(tokens, "token"));
}
