import { expect, test } from "vitest";
import { dailyBars, periodStartMs, rankedBars } from "./bars.js";

test("the two costs are never added, and an unknown one is not called zero", () => {
  const rows = [
    { key: "unpriced", usage: { outputTokens: 5n } },
    { key: "both", usage: { estimatedCostUsd: 1, reportedCostUsd: 4, unpricedTokens: 1n } },
    { usage: { reportedCostUsd: 2 } },
  ];
  const bars = rankedBars(rows, "cost", "none");
  expect(bars.map(({ name, words }) => `${name} ${words}`)).toEqual([
    "none $2.00",
    "both ≥$1.00",
    "unpriced unknown",
  ]);
});

test("the last 24 hours reach into yesterday", () => {
  const nowMs = Date.parse("2031-03-01T07:00Z");
  expect(periodStartMs(1, nowMs)).toBe(Date.parse("2031-02-28T07:00Z"));
  expect(dailyBars([], "cost", 1, nowMs).map(({ name }) => name)).toEqual(["2031-02-28", "2031-03-01"]);
});

test("each day of the period has a bar", () => {
  const rows = [{ key: "2031-02-28", usage: { inputTokens: 1000n, outputTokens: 500n } }];
  expect(dailyBars(rows, "tokens", 3, Date.parse("2031-03-01T23:59Z"))).toEqual([
    { name: "2031-02-27", value: 0, words: "none" },
    { name: "2031-02-28", value: 1500, words: "1.5K" },
    { name: "2031-03-01", value: 0, words: "none" },
  ]);
});
