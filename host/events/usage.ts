import type { MessageInitShape } from "@bufbuild/protobuf";
import { EventStatus, type UsageSchema, UsageSource } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Spent } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Tokens } from "../../services/shared/agents/reading/reader.js";
import { hasCounts } from "../../services/shared/agents/reading/tokens.js";
import { limits } from "../../services/shared/base/limits.js";
import type { EventWriter } from "./event-writer.js";
import type { Gauges, TurnStop } from "./facts.js";
import { createRecent } from "./recent.js";
import { shortId } from "./short-id.js";

type Figures = Omit<MessageInitShape<typeof UsageSchema>, "$typeName" | "$unknown">;

/** How a call through the gateway came out. */
export type CallEnd = Pick<Figures, "durationMs" | "failure">;

/** Turns what an agent reports into deltas, so that their sum is the session's total. */
export interface UsageMeter {
  startTurn(): void;
  /** Takes the tokens that an agent reports in this runtime's own extension. */
  meta(tokens: Tokens, subagentId?: string): void;
  /** Takes a call that the gateway has counted. From then on the agent's own tokens would count twice. */
  modelCall(tokens: Tokens, incomplete: boolean, end?: CallEnd): void;
  report(gauges: Gauges, subagentId?: string): void;
  turnStopped(stop: TurnStop): void;
}

/** Less than this is the rounding of a sum, not a cost. */
const negligibleCost = 1e-9;

/** More than there are. */
const currenciesKept = 256;

export interface UsageMeterOptions {
  writer: EventWriter;
  /** What earlier attempts used, since an agent's cost may go on counting over a resume. */
  spent?: Spent;
  /** This agent's cost is known to do so. */
  costGoesOn?: boolean;
}

export function createUsageMeter({ writer, spent, costGoesOn }: UsageMeterOptions): UsageMeter {
  /** Where this turn's tokens come from. The other source would count them again. */
  let tokenSource: UsageSource | undefined;
  let gatewayCounts = false;
  let turn: "none yet" | "running" | "stopped" = "none yet";
  /** A cost that was reported for work of this attempt, and is just what the earlier attempts cost. */
  let repeatedCost: Gauges["cost"];
  let costHasRisen = false;
  const gauges = createRecent<Figures>(limits.openSubagents);
  const costs = createRecent<number>(currenciesKept);

  function write(value: Figures, subagentId?: string): void {
    writer.write(writer.here(subagentId), EventStatus.COMPLETED, { case: "usage", value });
  }

  function writeTokens(source: UsageSource, tokens: Tokens, subagentId?: string): void {
    if (gatewayCounts || !hasCounts(tokens) || (tokenSource ?? source) !== source) return;
    tokenSource = source;
    write({ ...tokenFigures(tokens), source }, subagentId);
  }

  function meta(tokens: Tokens, subagentId?: string): void {
    writeTokens(UsageSource.JAAH_META, tokens, subagentId);
  }

  function costSince(currency: string, total: number): number {
    const earlier = (currency === "USD" ? spent?.costUsd : spent?.costAmount) ?? 0;
    // An agent whose first total is below what earlier attempts cost has begun to count anew.
    const before = costs.get(currency) ?? (total < earlier - negligibleCost ? 0 : earlier);
    if (total > 0) costs.set(currency, Math.max(before, total));
    return total - before > negligibleCost ? total - before : 0;
  }

  function costFigures(cost: Gauges["cost"]): Figures {
    if (cost === undefined) return {};
    const { total, currency } = cost;
    const added = costSince(isUsd(currency) ? "USD" : shortId(currency), total);
    costHasRisen ||= added > 0;
    const isRepeat = !costGoesOn && !costHasRisen && turn !== "none yet" && total > 0;
    repeatedCost = isRepeat ? cost : undefined;
    return amountFigures(added, currency);
  }

  /** A whole turn is not free. So an agent whose total has not moved began from 0, and came to the same sum. */
  function countRepeatedCost(): void {
    if (repeatedCost === undefined || turn !== "stopped") return;
    write({
      ...amountFigures(repeatedCost.total, repeatedCost.currency),
      source: UsageSource.AGENT_REPORTED,
    });
    repeatedCost = undefined;
    costHasRisen = true;
  }

  return {
    startTurn(): void {
      tokenSource = undefined;
      turn = "running";
    },
    meta,
    modelCall(tokens: Tokens, incomplete: boolean, end?: CallEnd): void {
      gatewayCounts ||= hasCounts(tokens);
      write({ ...tokenFigures(tokens), ...end, incomplete, source: UsageSource.GATEWAY });
    },
    report(news: Gauges, subagentId?: string): void {
      const now = { contextUsed: big(news.contextUsed), contextSize: big(news.contextSize) };
      const before = gauges.get(subagentId ?? "");
      gauges.set(subagentId ?? "", now);
      // A parent's total may include its children's, and nothing says whether it does.
      const cost = subagentId === undefined ? costFigures(news.cost) : {};
      const moved = now.contextUsed !== before?.contextUsed || now.contextSize !== before?.contextSize;
      if (moved || cost.reportedCostUsd || cost.costAmount)
        write({ ...now, ...cost, source: UsageSource.AGENT_REPORTED }, subagentId);
      countRepeatedCost();
    },
    turnStopped({ metaTokens, tokens, cancelled }: TurnStop): void {
      if (metaTokens) meta(metaTokens);
      for (const ofModel of tokens) writeTokens(UsageSource.PROMPT_RESPONSE, ofModel);
      if (!cancelled) turn = "stopped";
      countRepeatedCost();
    },
  };
}

function isUsd(currency: string): boolean {
  return currency.toUpperCase() === "USD";
}

function amountFigures(amount: number, currency: string): Figures {
  return isUsd(currency) ? { reportedCostUsd: amount } : { costAmount: amount, costCurrency: currency };
}

function tokenFigures(tokens: Tokens): Figures {
  return {
    model: tokens.model,
    inputTokens: big(tokens.input),
    cacheWriteTokens: big(tokens.cacheWrite),
    cacheReadTokens: big(tokens.cacheRead),
    outputTokens: big(tokens.output),
    reasoningTokens: big(tokens.reasoning),
  };
}

/** A count may be the sum of two. It saturates at the largest number that an event line holds exactly. */
function big(count: number | undefined): bigint | undefined {
  return count === undefined ? undefined : BigInt(Math.min(count, Number.MAX_SAFE_INTEGER));
}
