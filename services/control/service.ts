import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { AgentService } from "../../gen/jaah/runtime/v1/agent_service_pb.js";
import { type GetStatusResponse, OperatorService } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { RuntimeService } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Config } from "../../gen/jaah/store/v1/config_pb.js";
import { within } from "../shared/base/clock.js";
import { messageOf } from "../shared/base/errors.js";
import { limits } from "../shared/base/limits.js";
import { addressOf } from "../shared/state/config.js";
import { operatorSocketIn } from "../shared/state/paths.js";
import { wireLaunchers } from "./launchers.js";
import { keepPruning } from "./operations/prune.js";
import { discardUnfinishedStarts } from "./operations/unfinished-starts.js";
import type { Parts } from "./parts.js";
import { readToken, startForwarder } from "./relays/control-plane.js";
import type { Relay } from "./relays/relay.js";
import { agentService } from "./rpc/agent-service.js";
import { type Identify, identifyUnixPeer } from "./rpc/caller.js";
import { type CallRecord, createEdge } from "./rpc/edge.js";
import { type Listener, listenTcp, listenTls, listenUnix, type Routing } from "./rpc/listeners.js";
import { operatorService } from "./rpc/operator-service.js";
import { runtimeService } from "./rpc/runtime-service.js";
import { addStandardServices } from "./rpc/standard-services.js";
import { createWaitLane } from "./rpc/wait-lane.js";
import { operatorGid } from "./run-user/run-user.js";
import { type ServiceFacts, statusOf } from "./status.js";
import { migrateEndedSessions } from "./store/migrate-ended.js";
import { startSupervisor } from "./supervisor/supervisor.js";

export interface Service {
  /** For how long nothing has been live, queued, parked, undelivered or called. */
  idleMs(): number;
  /** Stops listening and lets the writes in flight finish. It stops no run. */
  stop(): Promise<void>;
}

/** Puts a recovered node to work: compares it with the real processes, and then listens. */
export async function startService(parts: Parts, config: Config, onDemand: boolean): Promise<Service> {
  const { clock, log, sessions, hooks } = parts;
  const facts: ServiceFacts = {
    startedAtMs: clock.now(),
    onDemand,
    operatorSocket: operatorSocketIn(dirname(parts.runtimeSocket)),
  };
  const status = (): GetStatusResponse => statusOf(parts, facts);
  const listeners: Listener[] = [];
  const relays: Relay[] = [];
  const lane = createWaitLane((id) => sessions.queue.states.get(id)?.openRequests.length ?? 0);
  let busyAtMs = clock.monotonicMs();

  // What a bad setting can make fail comes first, before any host is started.
  const metrics =
    config.metrics &&
    (await import("./metrics.js")).createMetrics({ ...parts, status, streams: () => lane.size });
  if (metrics) {
    listeners.push(
      await listenTcp(metrics.server, addressOf("metrics.listen", config.metrics?.listen ?? "")),
    );
    facts.metricsAddress = listeners.at(-1)?.address;
  }
  const group = config.system?.operatorGroup;
  const operators = {
    uid: process.geteuid?.() ?? -1,
    gid: group ? operatorGid(group, parts.runUser) : undefined,
  };
  const tls = config.tls && {
    listen: addressOf("tls.listen", config.tls.listen),
    cert: readFileSync(config.tls.certFile),
    key: readFileSync(config.tls.keyFile),
    clientCa: readFileSync(config.tls.clientCaFile),
  };
  if (config.forward) {
    await readToken(config.forward.tokenFile);
    facts.forwarder = { url: config.forward.url, relay: startForwarder(parts, config.forward) };
    relays.push(facts.forwarder.relay);
  }

  const traces =
    parts.tracing.is === "off"
      ? undefined
      : await (await import("./traces/export.js")).startTraceExport(parts, parts.tracing);
  if (traces?.relay) relays.push(traces.relay);
  facts.traceStatus = traces?.status;

  const fleet = config.fleet?.node
    ? await (await import("./fleet/join.js")).createFleet({ ...parts, relays }, config.fleet)
    : undefined;
  if (fleet) relays.push(fleet.relay);
  facts.fleetStatus = fleet?.status;

  const onCall = (call: CallRecord): void => {
    busyAtMs = clock.monotonicMs();
    metrics?.onCall(call);
  };
  const { interceptor, close: closeEdge } = createEdge({ log, lane, onCall });
  const forOperators: Routing = {
    interceptor,
    routes: (router) =>
      addStandardServices(router.service(OperatorService, operatorService({ ...parts, relays, status })), [
        OperatorService,
      ]),
  };
  const forRuns: Routing = {
    interceptor,
    routes(router): void {
      router.service(RuntimeService, runtimeService(parts)).service(AgentService, agentService(parts));
      addStandardServices(router, [RuntimeService, AgentService]);
    },
  };
  const { launchers, runs } = wireLaunchers(parts, forRuns);
  function onStateLost(why: string): void {
    log.fatal({ why }, "stopping");
    // An orderly stop would remove the sockets, which may be a new service's by now.
    process.exit(1);
  }
  const supervisor = await startSupervisor({ ...parts, launchers, onStateLost });
  void discardUnfinishedStarts(parts);
  const stopPruning = config.retention && keepPruning({ ...parts, relays }, durationMs(config.retention));

  if (tls) {
    const listener = await listenTls({ ...forOperators, ...tls }).catch((error: unknown) => {
      throw new Error(`[tls]: ${messageOf(error)}`);
    });
    listeners.push(listener);
    facts.tlsAddress = listener.address;
  }
  const identify = (socket: Socket): Identify => identifyUnixPeer(socket, runs, operators);
  listeners.push(
    await listenUnix({
      ...forRuns,
      identify,
      path: parts.runtimeSocket,
      mode: config.system ? 0o666 : 0o600,
    }),
    await listenUnix({
      ...forOperators,
      identify,
      path: facts.operatorSocket,
      mode: group ? 0o660 : 0o600,
      gid: operators.gid,
    }),
  );

  fleet?.start();
  hooks.start();
  const migration = new AbortController();
  void migrateEndedSessions({ sessions, clock, log, signal: migration.signal });

  return {
    idleMs(): number {
      // A node of a fleet stays, to take launches.
      if (
        fleet ||
        sessions.queue.states.size > 0 ||
        lane.size > 0 ||
        hooks.status().some(({ pending }) => pending > 0) ||
        relays.some((relay) => !relay.status().idle)
      )
        busyAtMs = clock.monotonicMs();
      return clock.monotonicMs() - busyAtMs;
    },
    async stop(): Promise<void> {
      await traces?.flush?.();
      // A hook that is running may still need the service.
      await within(clock, limits.shutdownMs, hooks.stop());
      for (const listener of listeners) listener.close();
      closeEdge();
      supervisor.stop();
      migration.abort();
      stopPruning?.();
      for (const relay of relays) relay.stop();
      await within(clock, limits.shutdownMs, Promise.all([sessions.stop(), fleet?.stop()]));
      await within(clock, limits.shutdownMs, parts.history.stop());
    },
  };
}
