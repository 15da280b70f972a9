import { expect, test } from "vitest";
import { createSessionTable } from "./session-table.js";

const news = (sessions, more = {}) => ({ sessions, prunedSessionIds: [], snapshotComplete: false, ...more });
const [a, b] = [{ sessionId: "a" }, { sessionId: "b" }];

test("after a break the old rows stay until the new snapshot is whole, which drops what has gone", () => {
  const table = createSessionTable();
  table.openStream()(news([a], { snapshotComplete: true }));
  const read = table.openStream();
  expect([read(news([b])), table.list()]).toEqual([false, [a]]);
  expect([read(news([], { snapshotComplete: true })), table.list()]).toEqual([true, [b]]);
});

test("a poll undoes nothing that the stream has brought meanwhile", () => {
  const table = createSessionTable();
  const read = table.openStream();
  read(news([a, b, { sessionId: "c" }], { snapshotComplete: true }));
  const take = table.openPoll();
  read(news([{ ...a, by: "stream" }], { prunedSessionIds: ["c"] }));
  take(["a", "b", "c"].map((sessionId) => ({ sessionId, by: "poll" })));
  expect(table.list().map(({ by }) => by)).toEqual(["stream", "poll"]);
});
