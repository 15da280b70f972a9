import type { Usage } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { vendorOf } from "../../shared/agents/model-vendor.js";
import { type Span, shortName } from "./span.js";

/** Adds a usage event to a span. Each goes to one span only, so that the sum over a trace is the log's. */
export function addUsage({ attributes }: Span, usage: Usage): void {
  const figures: [string, bigint | number | undefined][] = [
    // The conventions' input includes the cache's tokens, and the log's does not.
    ["gen_ai.usage.input_tokens", usage.inputTokens],
    ["gen_ai.usage.input_tokens", usage.cacheReadTokens],
    ["gen_ai.usage.input_tokens", usage.cacheWriteTokens],
    ["gen_ai.usage.cache_read.input_tokens", usage.cacheReadTokens],
    ["gen_ai.usage.cache_write.input_tokens", usage.cacheWriteTokens],
    ["gen_ai.usage.output_tokens", usage.outputTokens],
    ["gen_ai.usage.reasoning.output_tokens", usage.reasoningTokens],
    ["jaah.usage.estimated_cost_usd", usage.estimatedCostUsd],
    ["jaah.usage.reported_cost_usd", usage.reportedCostUsd],
  ];
  for (const [name, amount] of figures) {
    if (amount === undefined) continue;
    attributes[name] = Math.min(Number(attributes[name] ?? 0) + Number(amount), Number.MAX_SAFE_INTEGER);
  }
  if (usage.incomplete) attributes["jaah.usage.incomplete"] = true;
}

/** The span of a call through the gateway, whose usage event came at `endMs`. */
export function chatSpan(
  usage: Usage,
  { id, parentId, endMs, agent }: { id: string; parentId: string; endMs: number; agent: string },
): Span {
  const model = shortName(usage.model);
  const span: Span = {
    id,
    parentId,
    name: model === undefined ? "chat" : `chat ${model}`,
    isClient: true,
    startMs: endMs - (usage.durationMs ?? 0),
    endMs,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": providerName(model, agent),
      "gen_ai.request.model": model,
      "gen_ai.response.model": usage.failure === undefined ? model : undefined,
    },
    error: usage.failure === undefined ? undefined : { type: usage.failure },
  };
  addUsage(span, usage);
  return span;
}

/** The conventions require it, so the agent's name stands in where the model's does not tell. */
export function providerName(model: string | undefined, agent: string): string {
  return vendorOf(model ?? "") ?? vendorOf(agent) ?? agent;
}
