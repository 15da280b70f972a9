import { type CallOptions, Code, ConnectError } from "@connectrpc/connect";
import type {
  ListProvidersRequest,
  ReadEventsRequest,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { type EventPage, inWindows, readEventPage } from "../../shared/listing/event-pages.js";
import { fleetOverview } from "../fleet/overview.js";

/** The verbs that the console does not pass on as they are. */
export function adaptedVerbs(node: NodeConnection, client: OperatorClient): object {
  if (node.inFleet) return fleetOverview(client);
  return {
    readEvents: (request: ReadEventsRequest, options: CallOptions) =>
      readAnyRelease(client, request, options),
    // A run that the console starts gets this PATH.
    listProviders: (request: ListProvidersRequest, options: CallOptions) =>
      client.listProviders({ ...request, path: node.callerEnv.PATH ?? "" }, options),
  };
}

/** Release 0.1.0 lacks ReadEvents, but it can stream from any `seq`. */
async function readAnyRelease(
  client: OperatorClient,
  request: ReadEventsRequest,
  options: CallOptions,
): Promise<EventPage> {
  try {
    return await client.readEvents(request, options);
  } catch (error) {
    if (ConnectError.from(error).code !== Code.Unimplemented) throw error;
  }
  const { sessionId } = request;
  const { session } = await client.getSession({ sessionId }, options);
  const linesUpTo = inWindows((afterSeq, signal) =>
    client.watchEvents({ sessionId, afterSeq, verbatim: true }, { signal }),
  );
  return readEventPage({ lastSeq: Number(session?.lastSeq ?? 0), linesUpTo }, request);
}
