import { Counter, type Registry } from "prom-client";
import type { Usage } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Sessions } from "./store/sessions.js";

/** They do not overlap, so they add up. Reasoning is a part of the output. */
const tokenTypes = {
  input: "inputTokens",
  cache_write: "cacheWriteTokens",
  cache_read: "cacheReadTokens",
  output: "outputTokens",
} as const;

/** Two views of the same calls, which must not be added. */
const costSources = { estimated: "estimatedCostUsd", reported: "reportedCostUsd" } as const;

/** Counts what `usage` events say. An agent names the models, so no label does. */
export function countUsage(sessions: Pick<Sessions, "onStored">, registry: Registry): void {
  const registers = [registry];
  const tokens = new Counter({
    name: "jaah_tokens_total",
    help: "Tokens in usage events.",
    labelNames: ["type"],
    registers,
  });
  const cost = new Counter({
    name: "jaah_cost_usd_total",
    help: "Cost in usage events, in US dollars.",
    labelNames: ["source"],
    registers,
  });

  function count(usage: Partial<Usage>): void {
    for (const [type, field] of Object.entries(tokenTypes)) tokens.inc({ type }, amountOf(usage[field]));
    for (const [source, field] of Object.entries(costSources)) cost.inc({ source }, amountOf(usage[field]));
  }

  // A series that starts at 0 lets `increase` see the first call.
  count({});
  sessions.onStored((events) => {
    for (const { data } of events) if (data.case === "usage") count(data.value);
  });
}

/** A counter throws on a figure that is negative or not finite, and an agent may report any. */
function amountOf(figure: bigint | number = 0): number {
  const amount = Number(figure);
  return Number.isFinite(amount) && amount > 0 ? amount : 0;
}
