import { memo, type ReactNode } from "react";
import { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { type NeedKind, needHeadings } from "../../shared/wording/needs.js";
import { landedWord } from "../../shared/wording/standing.js";
import { costWords } from "../../shared/wording/usage.js";
import { useConflict } from "../changes/cautions.js";
import { changesPath, runPath } from "../state/address.js";
import { ChangedLines, Checks, Moment, StateBadge } from "../ui/facts.js";
import { Link } from "../ui/link.js";
import type { Excerpt } from "./excerpt.js";
import { labelsOf } from "./groups.js";

const needWords: Record<NeedKind, string> = { ...needHeadings, question: "Waiting for your answer" };

/** These are settled by reading the diff. */
const reviewed: ReadonlySet<unknown> = new Set<NeedKind>(["gate", "ready", "unverified", "unapproved"]);

interface RunRowProps {
  session: Session;
  need?: NeedKind;
  /** Where a search has found it. */
  excerpt?: Excerpt;
}

function pathOf({ session: { sessionId, stat }, need, excerpt }: RunRowProps): string {
  if (excerpt?.match) return `${runPath(sessionId)}?${new URLSearchParams({ find: excerpt.match })}`;
  return reviewed.has(need) && stat?.files ? changesPath(sessionId) : runPath(sessionId);
}

export const RunRow = memo(function RunRow({ session, need, excerpt }: RunRowProps): ReactNode {
  const { sessionId, title, stat, landing, node } = session;
  const conflict = useConflict(session);
  return (
    <Link to={pathOf({ session, need, excerpt })} className="run-row" data-stop>
      <span className="run-name">
        <span className="run-title">{visibleProse(title || "No prompt yet")}</span>
        <span className="run-detail">
          <span className="id">{sessionId}</span>
          {conflict && <span className="need yellow">{conflict}</span>}
          {need && need !== "failure" && !conflict && (
            <span className={need === "ready" ? "need green" : "need yellow"}>{needWords[need]}</span>
          )}
          {need === "failure" && <span>{visibleProse(session.damage ?? session.message ?? "")}</span>}
          {session.state === SessionState.PARKED && session.resumesAt && (
            <span>
              Tries again <Moment time={session.resumesAt} />
            </span>
          )}
          {session.cause === Cause.GATE_DECLINED && <span>Refused at its gate</span>}
          {landing && <span>{landedWord(landing)}</span>}
          {node && <span>on {node}</span>}
          {labelsOf(session).map((label) => (
            <span key={label} className="label">
              {visibleProse(label)}
            </span>
          ))}
        </span>
        {(excerpt?.before || excerpt?.match) && (
          <q className="run-excerpt">
            {excerpt.before}
            <mark>{excerpt.match}</mark>
            {excerpt.after}
          </q>
        )}
      </span>
      <span className="run-facts">
        <span>
          <StateBadge session={session} />
        </span>
        <span>{session.provider}</span>
        <span>
          <Checks session={session} />
        </span>
        <span className="figure">{stat?.files ? <ChangedLines stat={stat} /> : null}</span>
        <span className="figure">{costWords(session.usage)}</span>
        <span className="figure">
          <Moment time={session.updatedAt ?? session.createdAt} />
        </span>
      </span>
    </Link>
  );
});
