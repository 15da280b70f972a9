import { join } from "node:path";
import type { FleetNode } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { createOperatorClient } from "../../shared/client/connection.js";
import { findService } from "../../shared/client/local-service.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { createBoard } from "../../shared/fleet/board.js";
import { readCredentials } from "../../shared/fleet/dial.js";
import { apiCodeOf, apiCodes, createLink } from "../../shared/fleet/link.js";
import { buckets, streamOfBucket } from "../../shared/fleet/names.js";
import { readConfig } from "../../shared/state/config.js";
import { stateDir } from "../../shared/state/paths.js";
import { noteDelay } from "../calls/watch.js";
import { asUsageError, UsageError } from "../terminal/exit.js";
import { note } from "../terminal/output.js";
import { retryWhileNatsIsAway } from "./calls.js";
import { createFleetClient } from "./client.js";
import { createNodes } from "./nodes.js";
import type { FleetView } from "./sessions.js";

export async function connectToFleet(): Promise<NodeConnection & { listNodes(): Promise<FleetNode[]> }> {
  const fleet = await openFleet();
  let wasAway = false;
  async function onBreak(): Promise<void> {
    const failure: unknown = await fleet.link.use(async () => {}).catch((error: unknown) => error);
    if (failure && !wasAway) note(`Waiting for ${messageOf(failure)}`);
    wasAway = failure !== undefined;
  }
  return {
    client: createFleetClient(fleet),
    onBreak,
    callerEnv: {},
    inFleet: true,
    listNodes: fleet.roster.list,
  };
}

export async function listNodes(): Promise<FleetNode[]> {
  return retryWhileNatsIsAway((await openFleet()).roster.list);
}

/** The fleet that config.toml names. A wrong address looks like an outage, so this first contact does not wait. */
async function openFleet(): Promise<FleetView> {
  const settings = (await readConfig(stateDir()).catch(asUsageError)).fleet;
  if (settings === undefined) {
    const file = join(stateDir(), "config.toml");
    throw new UsageError(`no fleet is set up; put this in ${file}:\n[fleet]\nnats_url = "nats://HOST:4222"`);
  }
  await refuseInsideRun();
  await readCredentials(settings).catch(asUsageError);
  const link = createLink(settings);
  await link
    .use(async () => {})
    .catch((error: unknown) => {
      if (reasonOf(error) !== undefined) throw error;
      throw new Error(
        `cannot reach ${messageOf(error)}\nCheck that it runs, and the address and TLS files in [fleet].`,
      );
    });
  await retryWhileNatsIsAway(() =>
    link
      .use(({ manager }) => manager.streams.info(streamOfBucket(buckets.nodes)))
      .catch((error: unknown) => {
        const nats = `NATS at ${settings.natsUrl}`;
        const cause = (error as Error).cause as Error | undefined;
        if (cause?.name === "JetStreamNotEnabled")
          throw new Error(`${nats} has no JetStream; start it with -js`);
        if (apiCodeOf(error) !== apiCodes.noStream) throw error;
        throw new Error(`no node has joined the fleet on ${nats} yet; start a jaahd that has fleet.node set`);
      }),
  );
  const board = createBoard(link);
  return { ...board, roster: createNodes(board), onUnreachable: noteDelay, onSlow: noteSlow };
}

function noteSlow(node: string, problem = "its log may say why"): void {
  note(`Node ${node} has not replied yet; ${problem}. The call stays stored if you leave.`);
}

/** NATS cannot tell an agent from its user, and the node's own service can. This stops no more than an accident. */
async function refuseInsideRun(): Promise<void> {
  const socketPath = await findService();
  if (socketPath === undefined) return;
  const client = createOperatorClient({ socketPath });
  const failure: unknown = await client.getStatus({}).catch((error: unknown) => error);
  client.close();
  if (reasonOf(failure) === "NOT_OPERATOR") throw failure;
}
