import { useCallback, useState } from "react";
import type { Event, Plan } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { operator } from "../api/clients.js";
import { useLoad } from "../api/use-load.js";

/** What only the latest event of its kind says. */
export interface Gauges {
  plan?: Plan;
  contextUsed?: bigint;
  contextSize?: bigint;
}

/** Only those that the events give. A subagent has a plan and a context of its own. */
function gaugesIn(events: Event[]): Gauges {
  const gauges: Gauges = {};
  for (const { data, subagentId } of events) {
    if (subagentId !== undefined) continue;
    if (data.case === "plan") gauges.plan = data.value;
    if (data.case === "usage" && data.value.contextUsed !== undefined)
      gauges.contextUsed = data.value.contextUsed;
    if (data.case === "usage" && data.value.contextSize !== undefined)
      gauges.contextSize = data.value.contextSize;
  }
  return gauges;
}

/** How far back a gauge is looked for, in calls. */
const lookBacks = 8;

async function readGauges(sessionId: string, kind: string, signal: AbortSignal): Promise<Gauges> {
  let beforeSeq = 0n;
  for (let calls = 0; calls < lookBacks; calls++) {
    const request = { sessionId, beforeSeq, kinds: [kind], pageSize: limits.pageSize };
    const { events, nextBeforeSeq } = await operator.readEvents(request, { signal });
    const gauges = gaugesIn(events);
    if (Object.keys(gauges).length > 0 || nextBeforeSeq === 0n) return gauges;
    beforeSeq = nextBeforeSeq;
    // The transcript comes first.
    await sleep(systemClock, limits.consolePollMs / 2, signal);
  }
  return {};
}

/** Gives the gauges, and a function that takes new events. */
export function useGauges(sessionId: string): [Gauges, (events: Event[]) => void] {
  const plan = useLoad(useCallback((signal) => readGauges(sessionId, "plan", signal), [sessionId]));
  const context = useLoad(useCallback((signal) => readGauges(sessionId, "usage", signal), [sessionId]));
  const [live, setLive] = useState<Gauges>({});

  function takeNews(events: Event[]): void {
    const news = gaugesIn(events);
    if (Object.keys(news).length > 0) setLive((earlier) => ({ ...earlier, ...news }));
  }

  return [{ ...plan.data, ...context.data, ...live }, takeNews];
}
