import { create, type DescMethod, type Message } from "@bufbuild/protobuf";
import type { CallOptions, ServiceImpl } from "@connectrpc/connect";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { version } from "../../shared/base/installation.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import { decodeEventLine } from "../../shared/events/event-line.js";
import { pageOf } from "../../shared/listing/paging.js";
import {
  ageKey,
  createNewsFilter,
  isActiveSince,
  matches,
  requestAgeKey,
} from "../../shared/listing/session-list.js";
import { UsageError } from "../terminal/exit.js";
import { retryWhileNatsIsAway } from "./calls.js";
import { readEvents, watchLines } from "./events.js";
import { validateLaunch } from "./launch-checks.js";
import { startSession } from "./launches.js";
import { createRemovalWatch, findRequests, listAllSessions, watchAllSessions } from "./listing.js";
import { fleetOverview } from "./overview.js";
import { getDiff, getResult, recordLanding, removeSession } from "./results.js";
import { type FleetView, requirePresentSession } from "./sessions.js";
import { answerRequest, resumeSession, sendIntent } from "./verbs.js";

type Verb = (request: Message, context: CallOptions) => Promise<object> & AsyncIterable<object>;

/** OperatorService for a whole fleet. Its unary calls ride out a restart of NATS, and its streams break like any. */
export function createFleetClient(fleet: FleetView): OperatorClient {
  const { searchSessions, getUsage } = fleetOverview({
    listSessions: (request) => client.listSessions(request),
  });
  const served: Partial<ServiceImpl<typeof OperatorService>> = {
    ...verbsOf(fleet),
    searchSessions,
    getUsage,
  };
  const verbs = served as Record<string, Verb | undefined>;

  function bind({ localName, name, methodKind, input, output }: DescMethod): unknown {
    const verb: Verb =
      verbs[localName] ??
      ((): never => {
        throw new UsageError(`${name} is a matter of one node, and not of the fleet`);
      });
    if (methodKind === "unary") {
      return async (request: Message) => create(output, { ...(await verb(create(input, request), {})) });
    }
    return async function* (request: Message, options: CallOptions = {}) {
      for await (const response of verb(create(input, request), options))
        yield create(output, { ...response });
    };
  }

  const methods = Object.fromEntries(
    OperatorService.methods.map((method) => [method.localName, bind(method)]),
  );
  const client = { ...methods, close: () => void fleet.link.close() } as OperatorClient;
  return client;
}

function withoutSummary(session: Session): Session {
  return { ...session, summary: undefined };
}

function verbsOf(fleet: FleetView): Partial<ServiceImpl<typeof OperatorService>> {
  /** Later pages come from the list that was read for the first. */
  let listed: Session[] | undefined;
  return {
    getStatus: () => ({ version }),
    startSession: ({ launch, validateOnly, traceparent, tracestate }) =>
      validateOnly ? validateLaunch(fleet, launch) : startSession(fleet, launch, { traceparent, tracestate }),
    getDiff: (request) => getDiff(fleet, request),
    getResult: (request) => getResult(fleet, request),
    recordLanding: (request) => recordLanding(fleet, request),
    removeSession: (request) => removeSession(fleet, request),
    resumeSession: (request) => resumeSession(fleet, request),
    sendIntent: (request) => sendIntent(fleet, request),
    answerRequest: async (request) => ({ request: await answerRequest(fleet, request) }),
    readEvents: (request) => retryWhileNatsIsAway(() => readEvents(fleet, request)),
    getSession: async ({ sessionId }) => ({
      session: (await retryWhileNatsIsAway(() => requirePresentSession(fleet, sessionId))).session,
    }),

    async listSessions(request) {
      if (listed === undefined || request.pageToken === "")
        listed = await retryWhileNatsIsAway(() => listAllSessions(fleet));
      const found = listed.filter(
        (session) => matches(request.filter, session) && isActiveSince(session, request.activeSince),
      );
      const { page, nextPageToken } = pageOf(found, request, ageKey);
      return { sessions: request.withSummary ? page : page.map(withoutSummary), nextPageToken };
    },

    async listRequests(request) {
      const { page, nextPageToken } = pageOf(
        await retryWhileNatsIsAway(() => findRequests(fleet, request)),
        request,
        requestAgeKey,
      );
      return { requests: page, nextPageToken };
    },

    async *watchSessions({ filter }, { signal }) {
      const newsIn = createNewsFilter(filter);
      let inSnapshot = true;
      const removedIn = createRemovalWatch(fleet);
      for await (const all of watchAllSessions(fleet, signal)) {
        const prunedSessionIds = await removedIn(all);
        const sessions = newsIn(all, prunedSessionIds).map(withoutSummary);
        if (inSnapshot || sessions.length + prunedSessionIds.length > 0)
          yield { sessions, prunedSessionIds, snapshotComplete: inSnapshot };
        inSnapshot = false;
      }
    },

    async *watchEvents(request, { signal }) {
      for await (const { lines, lastSeq } of watchLines(fleet, request, signal)) {
        yield request.verbatim ? { lines, lastSeq } : { events: lines.map(decodeEventLine), lastSeq };
      }
    },
  };
}
