import type { ReactNode } from "react";
import { UsageGroup } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { useSessions } from "../runs/use-sessions.js";
import { runPath, setQuery } from "../state/address.js";
import { Link } from "../ui/link.js";
import { type Measure, rankedBars } from "./bars.js";
import { Panel } from "./panel.js";
import { Ranking } from "./ranking.js";
import { useUsage } from "./use-usage.js";

export interface Scope {
  days: number;
  measure: Measure;
}

interface BreakdownProps extends Scope {
  title: string;
  group: UsageGroup;
  /** The name for usage that is of no group. */
  unnamed: string;
  labelKey?: string;
  control?: ReactNode;
  showName?(name: string): ReactNode;
}

export function Breakdowns({ label, ...scope }: Scope & { label: string | null }): ReactNode {
  const { sessions, error } = useSessions();

  function showRun(id: string): ReactNode {
    const run = sessions?.find(({ sessionId }) => sessionId === id);
    return run ? <Link to={runPath(id)}>{visibleProse(run.title || id)}</Link> : id;
  }

  return (
    <>
      <Breakdown title="By run" group={UsageGroup.SESSION} unnamed="no run" showName={showRun} {...scope} />
      <div className="panels">
        <Breakdown title="By model" group={UsageGroup.MODEL} unnamed="unknown model" {...scope} />
        <Breakdown title="By account" group={UsageGroup.ACCOUNT} unnamed="no account" {...scope} />
        <LabelBreakdown chosen={label} {...{ sessions, error, ...scope }} />
      </div>
    </>
  );
}

function Breakdown({
  title,
  group,
  unnamed,
  labelKey,
  control,
  showName,
  days,
  measure,
}: BreakdownProps): ReactNode {
  const loaded = useUsage(group, days, labelKey);
  return (
    <Panel {...{ title, control, loaded }} empty="No usage in this period.">
      {({ rows }) =>
        rows.length > 0 && <Ranking bars={rankedBars(rows, measure, unnamed)} showName={showName} />
      }
    </Panel>
  );
}

interface LabelBreakdownProps extends Scope {
  chosen: string | null;
  sessions?: Session[];
  error?: unknown;
}

/** By the values of one label, of those that runs have. */
function LabelBreakdown({ chosen, sessions, error, ...scope }: LabelBreakdownProps): ReactNode {
  const used = sessions?.flatMap(({ labels }) => Object.keys(labels)) ?? [];
  const keys = [...new Set(chosen ? [chosen, ...used] : used)].sort();
  const labelKey = chosen ?? keys[0];
  if (labelKey === undefined) {
    return (
      <Panel
        title="By label"
        loaded={{ data: sessions, error, reload: () => location.reload() }}
        empty="No run has a label."
      >
        {() => null}
      </Panel>
    );
  }
  const control = (
    <select aria-label="Label" value={labelKey} onChange={({ target }) => setQuery({ label: target.value })}>
      {keys.map((key) => (
        <option key={key} value={key}>
          {key}
        </option>
      ))}
    </select>
  );
  return (
    <Breakdown
      title="By label"
      group={UsageGroup.LABEL}
      unnamed="without it"
      {...{ labelKey, control, ...scope }}
    />
  );
}
