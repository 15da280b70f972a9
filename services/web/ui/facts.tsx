// Small facts about a run, shown alike on every screen.
import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { Check, Clock, X } from "lucide-react";
import type { ReactNode } from "react";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { figure, span } from "../../shared/wording/figures.js";
import { checksWords, stateOf } from "../../shared/wording/standing.js";
import { createStore, useStore } from "../state/store.js";

export function StateBadge({ session }: { session: Session }): ReactNode {
  const { text, tone } = stateOf(session);
  const isResting = session.state === SessionState.QUEUED || session.state === SessionState.IDLE;
  // An outcome implies the end.
  return (
    <span className={`state ${isResting ? "grey" : tone}`}>{text.replace(/^ended \((.*)\)$/, "$1")}</span>
  );
}

const checkStyles = { passed: [Check, "green"], due: [Clock, "grey"] } as const;

export function Checks({ session }: { session: Session }): ReactNode {
  const words = checksWords(session);
  if (words === undefined) return null;
  const [Icon, tone] = words === "passed" || words === "due" ? checkStyles[words] : [X, "red"];
  return (
    <span className={`checks ${tone}`} title={`Checks ${words}`}>
      <Icon aria-hidden />
      <span className="unseen">checks </span>
      {words}
    </span>
  );
}

type Lines = { insertions: bigint | number; deletions: bigint | number };

export function ChangedLines({ stat }: { stat: Lines }): ReactNode {
  return (
    <span className="changed-lines">
      <span className="green">+{figure(stat.insertions)}</span>{" "}
      <span className="red">−{figure(stat.deletions)}</span>
    </span>
  );
}

const tick = createStore(0);
setInterval(() => tick.set(Date.now()), 5000);

/** How far off a time is, in one unit for the past. It keeps up with the clock. */
export function Moment({ time }: { time: Timestamp | undefined }): ReactNode {
  useStore(tick);
  if (time === undefined) return null;
  const date = timestampDate(time);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {distance(date.getTime() - Date.now())}
    </time>
  );
}

function distance(aheadMs: number): string {
  if (Math.abs(aheadMs) < 5000) return "just now";
  if (aheadMs > 0) return `in ${span(aheadMs)}`;
  return `${/^\d+\D/.exec(span(-aheadMs))?.[0]} ago`;
}
