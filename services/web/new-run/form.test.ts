import { expect, test } from "vitest";
import { refusal } from "../../shared/base/errors.js";
import { blankForm, launchOf, refusedField } from "./form.js";

test.each([
  [{ maxCost: " $2.50", maxTokens: "1,000" }, { limits: { maxCostUsd: 2.5, maxTokens: 1000n } }],
  [{ timeout: "1h30m" }, { limits: { workTimeout: { seconds: 5400n } } }],
  [{ checks: "a, b\r\n\nc" }, { verify: ["a, b", "c"] }],
  [{ labels: "a=b=c, d=" }, { labels: { a: "b=c", d: "" } }],
  [{ sandbox: true, hosts: "npm, a.test\nb.test" }, { allowHost: ["npm", "a.test", "b.test"] }],
])("the form %j gives its launch", (form, launch) => {
  expect(launchOf({ ...blankForm, ...form })).toMatchObject(launch);
});

test("hosts that are hidden with their sandbox are not sent", () => {
  expect(launchOf({ ...blankForm, hosts: "npm" })).not.toHaveProperty("allowHost");
});

test.each([
  ["maxCost", "2,50"],
  ["maxCost", "9".repeat(400)],
  ["maxTokens", "1,5"],
  ["timeout", "90"],
  ["labels", "web"],
])("%s does not take %j", async (field, text) => {
  const error = await Promise.resolve({ ...blankForm, [field]: text })
    .then(launchOf)
    .catch((error) => error);
  expect(refusedField(error)?.field).toBe(field);
});

test.each([
  ["LAUNCH_INVALID", "worktree: is no folder", { field: "folder", problem: "is no folder" }],
  ["LAUNCH_INVALID", "node n1: verify[1]: is empty", { field: "checks", problem: "is empty" }],
  ["ACCOUNT_NOT_FOUND", "no such account", { field: "account", problem: "no such account" }],
  ["LAUNCH_INVALID", "constructor: what", undefined],
])("%s with %j is shown where it belongs", (reason, message, shown) => {
  expect(refusedField(refusal(reason, message))).toEqual(shown);
});
