// A fleet has no index and no ledger. These verbs of one node are answered from its list of sessions instead.
import { create } from "@bufbuild/protobuf";
import { timestampDate } from "@bufbuild/protobuf/wkt";
import type { ServiceImpl } from "@connectrpc/connect";
import {
  type GetUsageRequest,
  type OperatorService,
  UsageGroup,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import {
  type Session,
  type SessionFilter,
  type UsageTotals,
  UsageTotalsSchema,
} from "../../../gen/jaah/runtime/v1/session_pb.js";
import { builtInProfiles } from "../../shared/agents/registry.js";
import { refusal } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { keyBefore, pageOf, pageSizeOf, tokenAfter } from "../../shared/listing/paging.js";
import { ageKey } from "../../shared/listing/session-list.js";

export function fleetOverview(
  client: Pick<OperatorClient, "listSessions">,
): Pick<
  ServiceImpl<typeof OperatorService>,
  "searchSessions" | "getUsage" | "listAccounts" | "listProviders"
> {
  async function listAll(filter: SessionFilter | undefined): Promise<Session[]> {
    const pages = await allPages((page) => client.listSessions({ filter, withSummary: true, ...page }));
    return pages.flatMap(({ sessions }) => sessions);
  }

  return {
    async searchSessions(request) {
      const words = request.words.toLowerCase().match(/\S+/g);
      if (words === null) throw refusal("INVALID_REQUEST", "words: give at least one");
      const before = keyBefore(request);
      const found = (await listAll(request.filter))
        .filter((session) => (before === undefined || ageKey(session) < before) && hasWords(session, words))
        .reverse();
      const page = found.slice(0, Math.min(pageSizeOf(request), limits.searchPageSizeMax));
      const last = page.length < found.length ? page.at(-1) : undefined;
      return {
        hits: page.map((session) => ({ session })),
        nextPageToken: last ? tokenAfter(ageKey(last)) : "",
      };
    },

    async getUsage(request) {
      const sums = new Map<string | undefined, UsageTotals>();
      let total = create(UsageTotalsSchema);
      for (const session of await listAll(request.filter)) {
        const { usage } = session;
        if (usage === undefined || figures.every((name) => usage[name] === undefined)) continue;
        const key = groupOf(session, request);
        sums.set(key, sum(sums.get(key) ?? create(UsageTotalsSchema), usage));
        total = sum(total, usage);
      }
      const rows = [...sums].map(([key, usage]) => ({ key, usage }));
      const { page, nextPageToken } = pageOf(rows, request, ({ key }) =>
        key === undefined ? "" : `=${key}`,
      );
      return { rows: page, total, nextPageToken };
    },

    // Accounts and installations are each node's own, and NATS hears nothing of them.
    listAccounts: () => ({}),
    listProviders: () => ({ providers: builtInProfiles.map(({ name, command }) => ({ name, command })) }),
  };
}

function hasWords({ sessionId, title, summary, labels }: Session, words: string[]): boolean {
  const text = [sessionId, title, summary, ...Object.values(labels)].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/** A session counts whole: under its latest account and model, and on the day of its last activity. */
function groupOf(session: Session, { groupBy, labelKey }: GetUsageRequest): string | undefined {
  switch (groupBy) {
    case UsageGroup.ACCOUNT:
      return session.accountSlug;
    case UsageGroup.MODEL:
      return session.model;
    case UsageGroup.DAY:
      return session.updatedAt && timestampDate(session.updatedAt).toISOString().slice(0, 10);
    case UsageGroup.LABEL:
      return Object.hasOwn(session.labels, labelKey) ? session.labels[labelKey] : undefined;
    default:
      return session.sessionId;
  }
}

type Figure = keyof Omit<UsageTotals, "$typeName" | "$unknown">;

const figures = UsageTotalsSchema.fields.map(({ localName }) => localName as Figure);

/** What neither side knows stays unknown. */
function sum(totals: UsageTotals, more: UsageTotals): UsageTotals {
  const sums = figures.map((name) => {
    const [earlier, added] = [totals[name], more[name]];
    if (added === undefined) return [name, earlier];
    return [name, typeof added === "bigint" ? BigInt(earlier ?? 0) + added : Number(earlier ?? 0) + added];
  });
  return create(UsageTotalsSchema, Object.fromEntries(sums));
}
