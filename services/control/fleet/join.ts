import { EventEmitter, once, setMaxListeners } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { FleetStatusSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { FleetConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { sleep } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs } from "../../shared/base/retry.js";
import { createBoard } from "../../shared/fleet/board.js";
import { readCredentials } from "../../shared/fleet/dial.js";
import { createLink } from "../../shared/fleet/link.js";
import { streams } from "../../shared/fleet/names.js";
import { heartbeatMsOf } from "../../shared/fleet/settings.js";
import { realDisk, replaceFile } from "../../shared/state/disk.js";
import type { StartOptions } from "../operations/start.js";
import type { Relay } from "../relays/relay.js";
import { checkCallsConsumer } from "./consumers.js";
import { beat, requireOwnName, rest } from "./heartbeat.js";
import { startIntake } from "./intake.js";
import { freeSlots, type Member } from "./member.js";
import { createProblems } from "./problems.js";
import { provision } from "./provision.js";
import { startPublisher } from "./publisher.js";
import { createReports } from "./reports.js";

export interface Fleet {
  relay: Relay;
  /** Dials out, and keeps trying. */
  start(): void;
  status(): MessageInitShape<typeof FleetStatusSchema>;
  /** Tells the fleet that the node has left. */
  stop(): Promise<void>;
}

export type FleetOptions = StartOptions & Pick<Member, "clock" | "log" | "history" | "maxRuns" | "relays">;

/** Makes a node part of a fleet. It fails on a bad setting, and never for want of NATS. */
export async function createFleet(options: FleetOptions, config: FleetConfig): Promise<Fleet> {
  const { clock, log, sessions } = options;
  await readCredentials(config);
  const stopping = new AbortController();
  const news = new EventEmitter();
  setMaxListeners(0, stopping.signal, news);
  let error: string | undefined = "not connected yet";
  /** What the last heartbeat said. */
  let problem: string | undefined;

  const heartbeatMs = heartbeatMsOf(config);
  const problems = createProblems({ clock, log, heartbeatMs });
  const link = createLink(config, (denial) => {
    const cause = messageOf(denial);
    log.warn({ cause }, "NATS refused a message");
    if (cause.includes(`MSG.NEXT.${streams.calls}`)) problems.raise("callPulls", cause);
    else if (/\$JS\.ACK\.|MSG\.NEXT\./.test(cause)) problems.raise("permissions", cause);
  });
  const member: Member = {
    ...options,
    board: createBoard(link),
    name: config.node,
    id: await nodeIdIn(sessions.folders.stateDir),
    labels: { ...config.labels, node: config.node },
    heartbeatMs,
    problems,
    stopping: stopping.signal,
    async joined(): Promise<void> {
      if (error !== undefined) await once(news, "joined", { signal: stopping.signal }).catch(() => {});
    },
  };
  const reports = createReports(member);
  const publisher = startPublisher(member, reports);

  /** Beats until one fails. The records of live sessions are written again well before NATS would drop them. */
  async function stayJoined(): Promise<void> {
    const refreshMs = Math.min(await provision(member, config), limits.fleetRetentionMs) / 4;
    // The consumer goes by the name, so another node's must not be touched.
    await requireOwnName(member);
    let refreshAtMs = 0;
    while (!stopping.signal.aborted) {
      const free = freeSlots(member);
      const { live } = sessions.queue.counts;
      await checkCallsConsumer(member);
      problem = await beat(member);
      if (error !== undefined) log.info({ node: member.name }, "joined the fleet");
      error = undefined;
      news.emit("joined");
      const refresh = clock.monotonicMs() >= refreshAtMs;
      if (refresh) refreshAtMs = clock.monotonicMs() + refreshMs;
      void publisher.catchUp({ refresh });
      await rest(
        member,
        member.heartbeatMs,
        () => freeSlots(member) !== free || sessions.queue.counts.live !== live,
      );
    }
  }

  async function keepJoining(): Promise<void> {
    for (let failures = 0; !stopping.signal.aborted; failures++) {
      await stayJoined().catch((failure: unknown) => {
        if (error === undefined) failures = 0;
        if (messageOf(failure) !== error) log.warn({ cause: messageOf(failure) }, "out of the fleet");
        error = messageOf(failure);
      });
      await sleep(clock, backoffMs(failures), stopping.signal);
    }
  }

  let joining: Promise<void> | undefined;
  return {
    relay: publisher.relay,
    start(): void {
      joining = keepJoining();
      startIntake(member, reports);
    },
    status() {
      const { lagEvents, stalled } = publisher.relay.status();
      const lag = { lagEvents: BigInt(lagEvents), stalled: stalled.slice(0, limits.pageSize) };
      return { natsUrl: config.natsUrl, node: member.name, error: error ?? problem, ...lag };
    },
    async stop(): Promise<void> {
      stopping.abort();
      publisher.stop();
      if (error === undefined) await joining?.then(() => beat(member, { stopped: true })).catch(() => {});
      await link.close();
    },
  };
}

async function nodeIdIn(stateDir: string): Promise<string> {
  const path = join(stateDir, "node-id");
  if (!existsSync(path)) await replaceFile(realDisk, path, `${newId(16)}\n`, { synced: true });
  const id = readFileSync(path, "utf8").trim();
  if (id === "") throw new Error(`${path} is empty; restore it, or remove it to join as a new node`);
  return id;
}
