import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Account } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { ListRequestsRequestSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Provider } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { isFirstRelease, refuseNewFeatures } from "../../shared/client/first-release.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { allPages } from "../../shared/listing/all-pages.js";

export function sessionIn({ session }: { session?: Session }): Session {
  if (session === undefined) throw new Error("the service's answer holds no session");
  return session;
}

export async function getSession({ client }: NodeConnection, sessionId: string): Promise<Session> {
  return sessionIn(await client.getSession({ sessionId }));
}

/** Undefined if there is no such session. */
export async function findSession(node: NodeConnection, sessionId: string): Promise<Session | undefined> {
  try {
    return await getSession(node, sessionId);
  } catch (error) {
    if (reasonOf(error) === "SESSION_NOT_FOUND") return undefined;
    throw error;
  }
}

/** Refuses a feature that a service of release 0.1.0 lacks. A fleet's lists are made here, and by no service. */
export async function needNewService(node: NodeConnection, feature: string): Promise<void> {
  if (node.inFleet) return;
  const status = node.status ?? (await node.client.getStatus({}));
  if (isFirstRelease(status)) refuseNewFeatures(status, [feature]);
}

export async function listRequests(
  { client }: NodeConnection,
  query: MessageInitShape<typeof ListRequestsRequestSchema>,
): Promise<StoredRequest[]> {
  const pages = await allPages((page) => client.listRequests({ ...query, ...page }));
  return pages.flatMap(({ requests }) => requests);
}

export async function listAccounts({ client }: NodeConnection): Promise<Account[]> {
  return (await allPages((page) => client.listAccounts(page))).flatMap(({ accounts }) => accounts);
}

export async function listProviders({ client, callerEnv }: NodeConnection): Promise<Provider[]> {
  const pages = await allPages((page) => client.listProviders({ path: callerEnv.PATH, ...page }));
  return pages.flatMap(({ providers }) => providers);
}
