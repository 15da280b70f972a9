import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import type { CustomProfile } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { type OperatorService, UsageGroupSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { type SessionFilter, SessionStateSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { decodeEventLine } from "../../shared/events/event-line.js";
import { pageOf } from "../../shared/listing/paging.js";
import type { Accounts } from "../accounts/accounts.js";
import { describeSession } from "../operations/describe.js";
import { needKnownValue } from "../operations/known-value.js";
import { type ListSources, listEncodedSessions } from "../operations/listing.js";
import { listProviders } from "../operations/providers.js";
import { listRequests } from "../operations/requests.js";
import { searchSessions } from "../operations/search.js";
import { getUsage } from "../operations/usage.js";
import { watchSessions } from "../operations/watch-sessions.js";
import type { Patience } from "../store/index/history.js";
import { readEvents, watchLines } from "../store/watch-events.js";
import { signalOf } from "./edge.js";
import { listResponse } from "./list-response.js";

export type OperatorReads = Pick<
  ServiceImpl<typeof OperatorService>,
  | "getSession"
  | "listSessions"
  | "searchSessions"
  | "watchSessions"
  | "watchEvents"
  | "readEvents"
  | "listRequests"
  | "listAccounts"
  | "getUsage"
  | "listProviders"
>;

export interface ReadOptions extends ListSources {
  accounts: Accounts;
  customProfiles: ReadonlyMap<string, CustomProfile>;
}

/** The verbs of OperatorService that change nothing. */
export function operatorReads({ sessions, history, accounts, customProfiles }: ReadOptions): OperatorReads {
  return {
    async getSession({ sessionId }) {
      return { session: await describeSession(sessions, sessionId, { withFinalMessage: () => true }) };
    },

    async listSessions(request, context) {
      checkFilter(request.filter);
      const patience = patienceOf(context, request.allowPartial);
      return listResponse(await listEncodedSessions({ sessions, history }, request, patience), context);
    },

    async searchSessions(request, context) {
      checkFilter(request.filter);
      return searchSessions({ sessions, history }, request, patienceOf(context, request.allowPartial));
    },

    async *watchSessions({ filter }, context) {
      checkFilter(filter);
      yield* watchSessions({ sessions, history }, filter, signalOf(context));
    },

    async *watchEvents(request, context) {
      for await (const { lines, lastSeq, kinds } of watchLines(sessions, request, signalOf(context))) {
        yield request.verbatim ? { lines, lastSeq, kinds } : { events: lines.map(decodeEventLine), lastSeq };
      }
    },

    readEvents: (request) => readEvents(sessions, request),

    async listRequests(request) {
      checkFilter(request.filter);
      return listRequests(sessions, request);
    },

    listAccounts(request) {
      const { page, nextPageToken } = pageOf(accounts.list(), request, ({ slug }) => slug);
      return { accounts: page, nextPageToken };
    },

    async getUsage(request, context) {
      checkFilter(request.filter);
      needKnownValue("group_by", UsageGroupSchema, request.groupBy);
      return getUsage({ sessions, history }, request, patienceOf(context, request.allowPartial));
    },

    async listProviders(request) {
      const providers = await listProviders(customProfiles, request.path || (process.env.PATH ?? ""));
      const { page, nextPageToken } = pageOf(providers, request, ({ name }) => name);
      return { providers: page, nextPageToken };
    },
  };
}

function patienceOf(context: HandlerContext, allowPartial: boolean): Patience {
  return { signal: context.signal, timeoutMs: context.timeoutMs(), allowPartial };
}

function checkFilter(filter: SessionFilter | undefined): void {
  for (const state of filter?.states ?? []) needKnownValue("filter.states", SessionStateSchema, state);
}
