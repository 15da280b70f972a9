import type { UsageRow } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { UsageTotals } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { costWords, totalTokens } from "../../shared/wording/usage.js";

export type Measure = "cost" | "tokens";

export interface Bar {
  name: string;
  value: number;
  /** The value as it is shown. */
  words: string;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const compactFigure = (count: number): string => compact.format(count);

/** The two costs may be for the same calls, so a bar has the estimate, or else what was reported. */
function barOf(name: string, usage: UsageTotals | undefined, measure: Measure): Bar {
  if (measure === "cost") {
    const value = usage?.estimatedCostUsd ?? usage?.reportedCostUsd ?? 0;
    return { name, value, words: costWords(usage) ?? "unknown" };
  }
  const tokens = totalTokens(usage);
  return {
    name,
    value: Number(tokens ?? 0),
    words: tokens === undefined ? "unknown" : compactFigure(Number(tokens)),
  };
}

export function rankedBars(rows: UsageRow[], measure: Measure, unnamed: string): Bar[] {
  return rows
    .flatMap(({ key, usage }) => {
      const bar = barOf(key ?? unnamed, usage, measure);
      // With neither a name nor a figure, a row says nothing.
      return key === undefined && bar.value === 0 ? [] : [bar];
    })
    .sort((a, b) => b.value - a.value);
}

const dayMs = 86_400_000;

/** The start, in UTC, of a period of days that ends with today. One day is the last 24 hours. */
export function periodStartMs(days: number, nowMs: number): number {
  if (days === 1) return nowMs - dayMs;
  return (Math.floor(nowMs / dayMs) - days + 1) * dayMs;
}

/** A bar for each day of the period, with or without usage. */
export function dailyBars(rows: UsageRow[], measure: Measure, days: number, nowMs: number): Bar[] {
  const startMs = periodStartMs(days, nowMs);
  return Array.from({ length: Math.floor((nowMs - startMs) / dayMs) + 1 }, (_, at) => {
    const day = new Date(startMs + at * dayMs).toISOString().slice(0, 10);
    const row = rows.find(({ key }) => key === day);
    return row ? barOf(day, row.usage, measure) : { name: day, value: 0, words: "none" };
  });
}
