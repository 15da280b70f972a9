import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { type Command, Option } from "commander";
import type { FleetNode } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { createOperatorClient, type Endpoint, type OperatorClient } from "../../shared/client/connection.js";
import { ensureService, findService, socketDirs } from "../../shared/client/local-service.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { allowListed } from "../../shared/launch/environment.js";
import { operatorSocketIn, stateDir } from "../../shared/state/paths.js";
import { whyOutdated } from "../service/releases.js";
import { asUsageError, UsageError } from "../terminal/exit.js";
import { note } from "../terminal/output.js";
import { suggestFleet } from "../terminal/own-name.js";
import { withBareIds } from "./bare-ids.js";
import { localRecovery, remoteRecovery, withRetries } from "./reconnect.js";

interface ConnectionFlags {
  fleet?: boolean;
  server?: string;
  ca?: string;
  cert?: string;
  key?: string;
}

export function addConnectionFlags(program: Command): void {
  program
    .addOption(
      new Option("--fleet", "talk to all nodes, through the NATS that config.toml names").conflicts("server"),
    )
    .option("--server <url>", "talk to another node's TLS listener, such as https://node:7443")
    .option("--ca <file>", "with --server: the CA that signed the node's certificate")
    .option("--cert <file>", "with --server: your client certificate")
    .option("--key <file>", "with --server: that certificate's private key");
}

export function isRemote(command: Command): boolean {
  const { server, ca, cert, key } = command.optsWithGlobals<ConnectionFlags>();
  if (server === undefined && (ca ?? cert ?? key) !== undefined) {
    throw new UsageError("--ca, --cert and --key name TLS files for --server; a model key comes on stdin");
  }
  return server !== undefined;
}

const fleetCommands = [
  "run batch resume ps show events wait report attach search usage",
  "steer interrupt close requests answer diff land rm web",
].flatMap((names) => names.split(" "));

/** Whether the command is meant for the fleet. It refuses one that only a node can serve. */
export function isForFleet(command: Command): boolean {
  if (!command.optsWithGlobals<ConnectionFlags>().fleet) return false;
  if (fleetCommands.includes(command.name())) return true;
  throw new UsageError(
    `this command is a matter of one node; --fleet works with ${fleetCommands.join(", ")} and nodes`,
  );
}

export interface CommandConnection extends NodeConnection {
  /** The client without its retries, for a caller that has its own. A fleet has none. */
  unretried?: OperatorClient;
  /** Set in a fleet. */
  listNodes?(): Promise<FleetNode[]>;
}

/** The node that the global flags name. The local service is started if none answers, and restarted if it is outdated. */
export async function connect(command: Command): Promise<CommandConnection> {
  const node = await reachNode(command);
  return { ...node, client: withBareIds(node.client) };
}

async function reachNode(command: Command): Promise<CommandConnection> {
  if (isRemote(command)) {
    const endpoint = await remoteEndpoint(command.optsWithGlobals());
    const recovery = remoteRecovery(endpoint.url);
    const unretried = createOperatorClient(endpoint);
    const client = withRetries(unretried, recovery);
    return { client, unretried, onBreak: recovery.afterBreak, callerEnv: {}, isRemote: true };
  }
  if (isForFleet(command)) {
    suggestFleet();
    return (await import("../fleet/open.js")).connectToFleet();
  }
  const socketPath = await ensureService(socketDirs(), () => note("Waiting for the system's service."));
  const recovery = localRecovery(socketPath);
  const { client, status } = await connectUpToDate(socketPath);
  const callerEnv = allowListed(process.env);
  return {
    client: withRetries(client, recovery),
    unretried: client,
    onBreak: recovery.afterBreak,
    callerEnv,
    status,
  };
}

/** The check is one call, on the connection that the command goes on to use. */
async function connectUpToDate(socketPath: string): Promise<Pick<NodeConnection, "client" | "status">> {
  const client = createOperatorClient({ socketPath });
  if (socketPath !== operatorSocketIn(stateDir())) return { client };
  // The command's own call meets the same failure, and knows what to do about it.
  const status = await client.getStatus({}, { timeoutMs: limits.versionCheckMs }).catch(() => undefined);
  if (status === undefined || status.onDemand === false || !whyOutdated(status)) return { client, status };
  client.close();
  await (await import("../service/restart.js")).restartIfOutdated();
  return { client: createOperatorClient({ socketPath }) };
}

/** Like `connect`, but it never starts or restarts a service. */
export async function connectIfRunning(command: Command): Promise<OperatorClient | undefined> {
  if (isRemote(command) || isForFleet(command)) return (await connect(command)).client;
  const socketPath = await findService();
  return socketPath === undefined ? undefined : createOperatorClient({ socketPath });
}

async function remoteEndpoint(flags: ConnectionFlags): Promise<Endpoint & { url: string }> {
  const url = URL.parse(flags.server ?? "");
  if (url?.protocol !== "https:") throw new UsageError("--server takes a URL such as https://node:7443");
  if (flags.cert === undefined || flags.key === undefined) {
    throw new UsageError("--server needs --cert and --key: a node accepts only clients with a certificate");
  }
  const [ca, cert, key] = await Promise.all([
    flags.ca === undefined ? undefined : readFile(flags.ca),
    readFile(flags.cert),
    readFile(flags.key),
  ]).catch(asUsageError);
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new UsageError(`--cert and --key are not a PEM certificate and its key: ${messageOf(error)}`);
  }
  return { url: url.origin, ca, cert, key };
}
