import { existsSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import {
  type GetStatusResponse,
  GetStatusResponseSchema,
  Sweep,
} from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { version } from "../shared/base/installation.js";
import { limits } from "../shared/base/limits.js";
import type { Fleet } from "./fleet/join.js";
import { resourceStatusOf } from "./operations/resource-limits.js";
import type { Parts } from "./parts.js";
import type { Relay } from "./relays/relay.js";
import type { TraceExport } from "./traces/export.js";

/** What only the service's start-up knows. */
export interface ServiceFacts {
  startedAtMs: number;
  onDemand: boolean;
  operatorSocket: string;
  tlsAddress?: string;
  metricsAddress?: string;
  forwarder?: { url: string; relay: Relay };
  fleetStatus?: Fleet["status"];
  traceStatus?: TraceExport["status"];
}

export function statusOf(
  {
    stateDir,
    runtimeSocket,
    runUser,
    serviceCgroup,
    resourcesConfig,
    maxRuns,
    passEnv,
    sessions,
    history,
    hooks,
    sandboxConfig,
  }: Parts,
  { startedAtMs, forwarder, fleetStatus, traceStatus, ...given }: ServiceFacts,
): GetStatusResponse {
  const relayed = forwarder?.relay.status();
  const { catchingUp, failure, saveError, damagedLedgerLines } = history.state();
  return create(GetStatusResponseSchema, {
    ...given,
    pid: process.pid,
    version,
    startedAt: timestampFromMs(startedAtMs),
    stateDir,
    runtimeSocket,
    passEnv,
    sandboxRequired: sandboxConfig?.required,
    runAs: runUser.name,
    sweep: serviceCgroup && existsSync(serviceCgroup) ? Sweep.CGROUP : Sweep.BEST_EFFORT,
    resources: resourceStatusOf({ serviceCgroup, resourcesConfig }),
    runs: { ...sessions.queue.counts, max: maxRuns },
    forwarding: relayed && {
      url: forwarder?.url,
      lagEvents: BigInt(relayed.lagEvents),
      stalled: relayed.stalled.slice(0, limits.pageSize),
    },
    missingNodejsPath: existsSync(process.execPath) ? undefined : process.execPath,
    hooks: hooks.status(),
    fleet: fleetStatus?.(),
    traces: traceStatus?.(),
    index: { catchingUp, error: failure ?? saveError, damagedLedgerLines },
    damagedSessionIds: [...sessions.damaged.keys()],
    storageError: sessions.health.storageError,
  });
}
