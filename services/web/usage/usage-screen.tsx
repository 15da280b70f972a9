import type { ReactNode } from "react";
import { UsageGroup } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { UsageTotals } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { money } from "../../shared/wording/figures.js";
import { estimateOf, gapsInTotal, totalTokens } from "../../shared/wording/usage.js";
import { consoleFacts } from "../api/console-facts.js";
import { setQuery, useAddress } from "../state/address.js";
import { useStore } from "../state/store.js";
import { Segments } from "../ui/button.js";
import { useTitle } from "../ui/title.js";
import { compactFigure, dailyBars } from "./bars.js";
import { Breakdowns, type Scope } from "./breakdowns.js";
import { Accounts, Nodes } from "./capacity.js";
import { DayChart } from "./day-chart.js";
import { Panel } from "./panel.js";
import { useUsage } from "./use-usage.js";

const periods: Record<string, string> = { 1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days" };
const measures = { tokens: "Tokens", cost: "Cost" };

export default function UsageScreen(): ReactNode {
  useTitle("Usage");
  const query = useAddress().searchParams;
  const period = Object.keys(periods).find((days) => days === query.get("days")) ?? "7";
  const scope: Scope = { days: Number(period), measure: query.get("by") === "cost" ? "cost" : "tokens" };
  const { days, measure } = scope;
  const daily = useUsage(UsageGroup.DAY, days);
  const inFleet = useStore(consoleFacts)?.fleet === true;
  return (
    <div className="scroller">
      <div className="column page">
        <header className="screen-head">
          <h1>Usage</h1>
          <div className="actions">
            <Segments
              label="Measure"
              choices={measures}
              value={measure}
              onChange={(by) => setQuery({ by })}
            />
            <Segments
              label="Period"
              choices={periods}
              value={period}
              onChange={(days) => setQuery({ days })}
            />
          </div>
        </header>
        <div className="stack loose">
          <Panel
            title="By day"
            control={<span className="grey">Runs started in this period, in UTC</span>}
            loaded={daily}
            empty="No usage in this period."
          >
            {({ rows, total }) =>
              rows.length > 0 && (
                <>
                  <Totals total={total} />
                  <DayChart bars={dailyBars(rows, measure, days, Date.now())} measure={measure} />
                  {estimateOf(total) && <p className="hint">{gapsInTotal(total).join(" ")}</p>}
                  {inFleet && (
                    <p className="hint">
                      In a fleet each run counts whole: on the day of its last activity, and under its latest
                      model and account.
                    </p>
                  )}
                </>
              )
            }
          </Panel>
          <Breakdowns label={query.get("label")} {...scope} />
          {inFleet && <Nodes />}
          <Accounts inFleet={inFleet} />
        </div>
      </div>
    </div>
  );
}

function Totals({ total }: { total: UsageTotals | undefined }): ReactNode {
  const count = (tokens: bigint | undefined): string | undefined =>
    tokens ? compactFigure(Number(tokens)) : undefined;
  const figures = {
    "Estimated cost": estimateOf(total),
    "Reported cost": total?.reportedCostUsd === undefined ? undefined : money(total.reportedCostUsd),
    Tokens: count(totalTokens(total)),
    Output: count(total?.outputTokens),
    "Read from cache": count(total?.cacheReadTokens),
  };
  return (
    <dl className="totals">
      {Object.entries(figures).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
