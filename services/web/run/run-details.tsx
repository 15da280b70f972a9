import type { ReactNode } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleLine } from "../../shared/base/visible-text.js";
import { figure } from "../../shared/wording/figures.js";
import { checksWords, landingLine } from "../../shared/wording/standing.js";
import { costWords, totalTokens, usageLine } from "../../shared/wording/usage.js";
import { labelsOf } from "../runs/groups.js";
import { Markdown } from "../text/markdown.js";
import { planProgress, Steps } from "../transcript/plan.js";
import { Checks, Moment } from "../ui/facts.js";
import { Notice, sentence } from "../ui/states.js";
import type { Gauges } from "./use-gauges.js";

export function RunDetails({ session, gauges }: { session: Session; gauges: Gauges }): ReactNode {
  const { usage, worktree, landing, task, damage } = session;
  const tokens = totalTokens(usage);
  const facts = {
    Run: <span className="id">{session.sessionId}</span>,
    Agent: session.provider,
    Model: session.model,
    Account: session.accountSlug,
    Node: session.node,
    Sandbox: session.sandbox && "yes",
    Checks: checksWords(session) && <Checks session={session} />,
    Started: <Moment time={session.createdAt} />,
    Resumes: session.resumesAt && <Moment time={session.resumesAt} />,
    Attempts: session.attempt > 1 && session.attempt,
    Labels: labelsOf(session).map(visibleLine).join(", "),
    Branch: visibleLine(worktree?.branch ?? ""),
    Folder: !worktree && visibleLine(session.cwd),
    Result: landing && landingLine(landing),
  };
  return (
    <div className="stack loose">
      {damage && <Notice tone="red">{sentence(damage)}</Notice>}
      <Facts facts={facts} />
      <section title={usageLine(usage)}>
        <h2>Usage</h2>
        <Facts
          facts={{ Cost: costWords(usage) ?? "not reported", Tokens: tokens !== undefined && figure(tokens) }}
        />
        <Context gauges={gauges} />
      </section>
      {gauges.plan && (
        <section>
          <h2>
            Plan <span className="count">{planProgress(gauges.plan)}</span>
          </h2>
          <Steps entries={gauges.plan.entries} />
        </section>
      )}
      {task?.summary && (
        <section>
          <h2>Summary</h2>
          <Markdown text={task.summary} />
        </section>
      )}
    </div>
  );
}

/** Leaves out what is not known. */
function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Context({ gauges: { contextUsed, contextSize } }: { gauges: Gauges }): ReactNode {
  if (contextUsed === undefined || !contextSize) return null;
  const share = Number(contextUsed) / Number(contextSize);
  return (
    <>
      <Facts facts={{ Context: `${Math.round(100 * share)}% of ${figure(contextSize)}` }} />
      <progress
        aria-label="Use of the context window"
        value={share}
        className={share > 0.85 ? "yellow" : "grey"}
      />
    </>
  );
}
