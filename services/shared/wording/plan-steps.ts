import type { Plan, PlanEntry } from "../../../gen/jaah/runtime/v1/event_pb.js";

/** The whole plan if its steps are new, else only the steps that have moved. */
export function stepsToShow(plan: Plan, earlier: Plan | undefined): PlanEntry[] {
  const steps = (of: Plan | undefined): string => JSON.stringify(of?.entries.map(({ content }) => content));
  if (steps(plan) !== steps(earlier)) return plan.entries;
  return plan.entries.filter(({ status }, at) => status !== earlier?.entries[at]?.status);
}
