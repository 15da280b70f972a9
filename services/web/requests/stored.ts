import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { operator } from "../api/clients.js";

/** A request as it now stands, open or resolved. */
export async function readRequest(sessionId: string, requestId: string): Promise<StoredRequest | undefined> {
  const pages = await allPages((page) =>
    operator.listRequests({ sessionId, includeResolved: true, ...page }),
  );
  return pages.flatMap(({ requests }) => requests).find((request) => request.requestId === requestId);
}
