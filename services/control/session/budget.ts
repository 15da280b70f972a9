import { create } from "@bufbuild/protobuf";
import { LimitsSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { formatDuration } from "../../shared/base/duration.js";
import { refusal } from "../../shared/base/errors.js";
import { budgetTokens, spentBudget } from "../../shared/launch/budget.js";
import type { Settings, State } from "./state.js";
import { addCost, totalOf } from "./usage-totals.js";

/** What counts against `max_cost_usd`. An agent's own figure is for the same calls as the gateway's, so only one does. */
export function budgetCostOf({ earlierCostUsd, attempt }: State): number {
  return addCost(earlierCostUsd, attempt?.cost?.estimatedUsd ?? attempt?.cost?.reportedUsd ?? 0);
}

export function refuseSpentBudget(state: State, { maxTokens, maxCostUsd }: Settings): void {
  const budgets = create(LimitsSchema, {
    maxTokens: maxTokens === undefined ? undefined : BigInt(maxTokens),
    maxCostUsd,
  });
  const over = spentBudget(budgets, budgetTokens(totalOf(state.usage)), budgetCostOf(state));
  if (over === undefined) return;
  throw refusal(
    "LIMIT_EXCEEDED",
    `session ${state.sessionId} has spent its budget of ${over.budget} (${over.used}); resume it with a higher one, by --max-cost or --max-tokens`,
  );
}

export function refuseSpentWorkTime({ sessionId, workMs }: State, { workTimeoutMs }: Settings): void {
  if (workTimeoutMs === undefined || workMs < workTimeoutMs) return;
  throw refusal(
    "LIMIT_EXCEEDED",
    `session ${sessionId} has used up its work timeout of ${formatDuration(workTimeoutMs)}; resume it with a longer one, by --work-timeout`,
  );
}
