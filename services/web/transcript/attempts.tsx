import { Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import {
  CauseSchema,
  type Event,
  Next,
  Outcome,
  OutcomeSchema,
  type SessionEnd,
  type SessionStart,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { dotted, nameOf } from "../../shared/wording/figures.js";
import { outcomeTone, parkedFor } from "../../shared/wording/standing.js";
import { Output } from "../text/output.js";
import { sentence } from "../ui/states.js";
import { Fold, Note } from "./entry.js";

export function AttemptStart({ event, start }: { event: Event; start: SessionStart }): ReactNode {
  const facts = dotted(
    `Attempt ${event.attempt}`,
    event.provider,
    start.model,
    start.accountSlug && `account ${start.accountSlug}`,
    start.sandbox && "in a sandbox",
  );
  return (
    <>
      <p className="rule grey">{visibleProse(facts)}</p>
      {start.sandbox?.notes.map((note) => (
        <Note key={note} icon={Info}>
          {sentence(note)}
        </Note>
      ))}
      {start.keyInEnv && (
        <Note icon={TriangleAlert} tone="yellow">
          A model key is in the agent's environment
        </Note>
      )}
    </>
  );
}

export function AttemptEnd({ attempt, end }: { attempt: number; end: SessionEnd }): ReactNode {
  const { outcome, cause, message, next, stderrTail, notes } = end;
  if (next === Next.WAITING)
    return (
      <p className="rule grey">
        The run has given up its slot while it waits. An answer or a steer resumes it.
      </p>
    );
  const result = `Attempt ${attempt} ended: ${nameOf(OutcomeSchema, outcome)} (${nameOf(CauseSchema, cause).replaceAll("_", " ")})`;
  return (
    <>
      <p className={`rule ${outcomeTone(outcome)}`}>
        {dotted(result, next === Next.PARKED && `parked ${parkedFor(end)}`)}
      </p>
      {/* A limit has rows of its own just above. */}
      {message && ((outcome !== Outcome.SETTLED && outcome !== Outcome.LIMITED) || notes.length > 0) && (
        <Note icon={Info}>{sentence(message)}</Note>
      )}
      {stderrTail && outcome === Outcome.FAILED && (
        <Fold icon={TriangleAlert} summary="The agent's last stderr" isOpen={false}>
          {() => (
            <div className="card">
              <Output text={stderrTail} />
            </div>
          )}
        </Fold>
      )}
    </>
  );
}
