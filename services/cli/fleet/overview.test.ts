import { create } from "@bufbuild/protobuf";
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { GetUsageRequestSchema, UsageGroup } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { SearchSessionsRequestSchema } from "../../../gen/jaah/runtime/v1/search_pb.js";
import { SessionSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { pageOf } from "../../shared/listing/paging.js";
import { ageKey } from "../../shared/listing/session-list.js";
import { fleetOverview } from "./overview.js";

const updatedAt = timestampFromDate(new Date("2026-03-04T23:59:00Z"));
const sessions = [
  {
    sessionId: "a",
    title: "Fix the Parser",
    model: "m",
    updatedAt,
    usage: { inputTokens: 1n, reportedCostUsd: 0.5 },
  },
  {
    sessionId: "b",
    summary: "the parser is fixed",
    labels: { team: "x" },
    model: "m",
    usage: { inputTokens: 2n },
  },
  { sessionId: "c", title: "docs", accountSlug: "work", usage: { inputTokens: 4n, reportedCostUsd: 1 } },
  { sessionId: "d", title: "queued", model: "idle", usage: {} },
].map((session) => create(SessionSchema, session));

const overview = fleetOverview({
  async listSessions(request) {
    const { page, nextPageToken } = pageOf(sessions, { ...request, pageSize: 3 }, ageKey);
    return { sessions: page, nextPageToken };
  },
});

test.each([
  ["SESSION", "", "a 1, b 2, c 4"],
  ["MODEL", "", "none 4, m 3"],
  ["ACCOUNT", "", "none 3, work 4"],
  ["DAY", "", "none 6, 2026-03-04 1"],
  ["LABEL", "team", "none 5, x 2"],
  ["LABEL", "constructor", "none 7"],
])("a fleet's usage by %s %s is %s", async (group, labelKey, wanted) => {
  const { rows, total } = await overview.getUsage(
    create(GetUsageRequestSchema, { groupBy: UsageGroup[group], labelKey }),
  );
  expect(rows.map(({ key = "none", usage }) => `${key} ${usage.inputTokens}`).join(", ")).toBe(wanted);
  expect([total.inputTokens, total.reportedCostUsd, total.outputTokens]).toEqual([7n, 1.5, undefined]);
});

test("a fleet's search needs every word, in any case, and pages newest first", async () => {
  const search = (pageToken) =>
    overview.searchSessions(
      create(SearchSessionsRequestSchema, { words: " FIX parser", pageSize: 1, pageToken }),
    );
  const first = await search("");
  const second = await search(first.nextPageToken);
  expect([...first.hits, ...second.hits].map(({ session }) => session.sessionId)).toEqual(["b", "a"]);
  expect(second.nextPageToken).toBe("");
});
