import { Code, ConnectError } from "@connectrpc/connect";
import type { JetStreamClient, JetStreamManager } from "@nats-io/jetstream";
import type { Kvm } from "@nats-io/kv";
import type { NatsConnection } from "@nats-io/transport-node";
import type { FleetConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { messageOf, refusal } from "../base/errors.js";
import { loadBundle } from "../base/installation.js";
import { limits } from "../base/limits.js";
import { connectToAny, isDenial } from "./dial.js";
import type * as NatsClient from "./nats-client.js";

/** One connection. When it breaks, all that waits on it fails. */
export interface Nats {
  connection: NatsConnection;
  js: JetStreamClient;
  manager: JetStreamManager;
  kv: Kvm;
}

export interface Link {
  /**
   * Runs work on NATS, and dials first if need be. A failure is FLEET_DENIED, or else UNAVAILABLE with no
   * reason, like that of any transport. Its `cause` is the client's own error.
   */
  use<T>(work: (nats: Nats) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

const timeout = limits.fleetCallMs;

/** The codes of JetStream's API that callers act on. */
export const apiCodes = {
  noConsumer: 10014,
  noStream: 10059,
  wrongRevision: 10071,
  /** The same, from a cluster of 2.11 or later, when another write of the key is in flight. */
  revisionInFlight: 10164,
  notStored: 10077,
  accountFull: 10002,
  serverFull: 10023,
  noServerFits: 10005,
  noRoomToReserve: 10047,
  capTooLarge: 10122,
  capRequired: 10113,
  tooManyConsumers: 10026,
} as const;

const fullCodes: ReadonlySet<unknown> = new Set([
  apiCodes.notStored,
  apiCodes.accountFull,
  apiCodes.serverFull,
]);

/** Whether a stream, the account or the server had no room for a message. */
export function isStoreFull(error: unknown): boolean {
  return fullCodes.has(apiCodeOf(error));
}

export function apiCodeOf(error: unknown): unknown {
  return error instanceof ConnectError ? (error.cause as { code?: unknown } | undefined)?.code : undefined;
}

/** `onDenied` gets the refusals that belong to no request, such as that of an acknowledgement. */
export function createLink(config: FleetConfig, onDenied: (error: Error) => void = () => {}): Link {
  const client = loadBundle<typeof NatsClient>("nats-client");
  let current: Promise<Nats> | undefined;
  let closed = false;

  async function dial(): Promise<Nats> {
    const connection = await connectToAny(config);
    void connection.closed().then(dropConnection);
    void reportDenials(connection);
    const js = client.jetstream(connection, { timeout });
    const manager = await client.jetstreamManager(connection, { timeout, checkAPI: false });
    return { connection, js, manager, kv: new client.Kvm(js) };
  }

  function dropConnection(): void {
    current = undefined;
  }

  async function reportDenials(connection: NatsConnection): Promise<void> {
    for await (const status of connection.status()) {
      if (status.type === "error" && isDenial(status.error)) onDenied(toConnectError(config, status.error));
    }
  }

  return {
    async use<T>(work: (nats: Nats) => Promise<T>): Promise<T> {
      try {
        if (closed) throw new Error("the link is closed");
        if (current === undefined) {
          current = dial();
          current.catch(dropConnection);
        }
        return await work(await current);
      } catch (error) {
        throw toConnectError(config, error);
      }
    },
    async close(): Promise<void> {
      closed = true;
      await current?.then(({ connection }) => connection.close()).catch(() => {});
    },
  };
}

function toConnectError({ natsUrl }: FleetConfig, error: unknown): ConnectError {
  const cause = messageOf(error).trim() || "the connection failed";
  const isFull = fullCodes.has((error as { code?: unknown } | undefined)?.code);
  const message = `NATS at ${natsUrl}: ${cause}${isFull ? "; the queue or the server's store is full" : ""}`;
  return isDenial(error)
    ? refusal("FLEET_DENIED", `${message}; check the credentials in [fleet], and that user's permissions`)
    : new ConnectError(message, Code.Unavailable, undefined, undefined, error);
}
