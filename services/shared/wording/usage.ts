import type { UsageTotals } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { counted, dotted, figure, money } from "./figures.js";

/** Undefined where the agent reported none. Reasoning is part of the output. */
export function totalTokens(usage: UsageTotals | undefined): bigint | undefined {
  const parts = [usage?.inputTokens, usage?.cacheWriteTokens, usage?.cacheReadTokens, usage?.outputTokens];
  const known = parts.filter((part) => part !== undefined);
  return known.length === 0 ? undefined : known.reduce((sum, part) => sum + part);
}

/** Tokens and cost in a line, with only what is known. */
export function usageLine(usage: UsageTotals | undefined): string {
  const total = totalTokens(usage);
  const kinds = {
    in: usage?.inputTokens,
    "cache write": usage?.cacheWriteTokens,
    "cache read": usage?.cacheReadTokens,
    out: usage?.outputTokens,
  };
  const split = Object.entries(kinds).flatMap(([kind, count]) => (count ? `${figure(count)} ${kind}` : []));
  const tokens =
    total === undefined ? "" : `${counted(total, "token")}${total ? ` (${split.join(", ")})` : ""}`;
  const incomplete = usage?.incompleteCalls ? incompleteCalls(usage.incompleteCalls) : "";
  return dotted(tokens, ...costsOf(usage), incomplete) || "no usage reported";
}

/** The two costs are for the same calls, so they stand side by side and are never added. */
function costsOf(usage: UsageTotals | undefined): string[] {
  const { estimatedCostUsd, reportedCostUsd, unpricedTokens } = usage ?? {};
  const reported = reportedCostUsd === undefined ? [] : [`${money(reportedCostUsd)} reported`];
  if (estimatedCostUsd === undefined)
    return reported.length === 0 && unpricedTokens ? ["cost unknown"] : reported;
  const gap = unpricedTokens ? ` (without ${counted(unpricedTokens, "unpriced token")})` : "";
  return [`${estimateOf(usage)} estimated${gap}`, ...reported];
}

/** Marked as a lower bound if it lacks some costs. */
export function estimateOf(usage: UsageTotals | undefined): string | undefined {
  if (usage?.estimatedCostUsd === undefined) return undefined;
  return `${usage.unpricedTokens || usage.incompleteCalls ? "≥" : ""}${money(usage.estimatedCostUsd)}`;
}

function incompleteCalls(count: bigint): string {
  return `${counted(count, "call")} may have been billed more than is counted`;
}

/** What the total of a table lacks, in sentences. */
export function gapsInTotal(total: UsageTotals | undefined): string[] {
  const { estimatedCostUsd, reportedCostUsd, unpricedTokens, incompleteCalls: calls } = total ?? {};
  const hasBoth = estimatedCostUsd !== undefined && reportedCostUsd !== undefined;
  return [
    hasBoth && "The two costs may be for the same calls, so do not add them.",
    unpricedTokens &&
      `The estimate leaves out ${counted(unpricedTokens, "token")} that did not pass through the gateway, ` +
        'or whose model had no price (add one as [prices."MODEL"] in config.toml, for later calls).',
    calls && `${incompleteCalls(calls)}: a reply was cut off or did not state its usage.`,
  ].filter((sentence) => typeof sentence === "string");
}

/** The two costs may be for the same calls, so a run shows one of them. */
export function costWords(usage: UsageTotals | undefined): string | undefined {
  const reported = usage?.reportedCostUsd;
  return estimateOf(usage) ?? (reported === undefined ? undefined : money(reported));
}
