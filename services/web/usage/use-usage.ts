import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { useCallback } from "react";
import type { UsageGroup, UsageRow } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { UsageTotals } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { operator } from "../api/clients.js";
import { type Loaded, useLoad } from "../api/use-load.js";
import { periodStartMs } from "./bars.js";

export interface Sums {
  rows: UsageRow[];
  total?: UsageTotals;
}

const usageRefreshMs = 10 * limits.consolePollMs;

/** The usage of the runs that were started in the last days. */
export function useUsage(groupBy: UsageGroup, days: number, labelKey = ""): Loaded<Sums> {
  const load = useCallback(
    async (signal: AbortSignal): Promise<Sums> => {
      const filter = { createdAfter: timestampFromMs(periodStartMs(days, Date.now())) };
      const request = { filter, groupBy, labelKey };
      const pages = await allPages((page) => operator.getUsage({ ...request, ...page }, { signal }));
      return { rows: pages.flatMap(({ rows }) => rows), total: pages[0]?.total };
    },
    [groupBy, days, labelKey],
  );
  return useLoad(load, usageRefreshMs);
}
