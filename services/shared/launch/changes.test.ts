import fc from "fast-check";
import { expect, test } from "vitest";
import { LaunchChangesSchema, LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { fromPlain } from "../base/plain/read.js";
import { withChanges } from "./changes.js";

const launchOf = (plain) => fromPlain(LaunchSchema, { prompt: "go", limits: {}, ...plain }, { strict: true });
const changesOf = (plain) => fromPlain(LaunchChangesSchema, plain, { strict: true });

const full = {
  accounts: ["a", "b"],
  model: "m",
  effort: "low",
  options: { x: "1" },
  env: { A: "1" },
  pass_env: ["B"],
  limits: { timeout: "1s", idle: "2s", question_timeout: "3s", max_tokens: 4, max_cost_usd: 5 },
  stall: "6s",
  retries: 7,
  on_limit: "wait",
  publish_controls: true,
  allow_host: ["npm"],
  allow_port: [5432],
  allow_read: ["/read"],
  allow_write: ["/written"],
  on_denied: "ask",
};

test("each key of the changes is laid over a launch, and what is unset stays", () => {
  expect(Object.keys(full)).toEqual(LaunchChangesSchema.fields.map(({ name }) => name));
  expect(withChanges(launchOf({}), changesOf(full))).toEqual(launchOf(full));
  expect(withChanges(launchOf(full), changesOf({}))).toEqual(launchOf(full));
});

test.each([
  ["accounts are replaced", { accounts: ["c"] }, { accounts: ["c"] }],
  ["no retries is a value", { retries: 0 }, { retries: 0 }],
  ["failing on a limit is a value", { on_limit: "fail" }, { on_limit: "fail" }],
  ["options are added", { options: { y: "2" } }, { options: { x: "1", y: "2" } }],
  ["a limit leaves the others", { limits: { idle: "9s" } }, { limits: { ...full.limits, idle: "9s" } }],
  ["a value replaces a name", { env: { B: "2" } }, { env: { A: "1", B: "2" }, pass_env: [] }],
  ["a name replaces a value", { pass_env: ["A", "B"] }, { env: {}, pass_env: ["B", "A"] }],
])("%s", (_, changes, expected) => {
  expect(withChanges(launchOf(full), changesOf(changes))).toEqual(launchOf({ ...full, ...expected }));
});

test("changes that are joined first come to the same as changes made in turn", () => {
  const some = fc.constantFrom(
    { env: { A: "2" } },
    { env: { B: "3" }, model: "n" },
    { pass_env: ["A"], retries: 0 },
    { pass_env: ["B"], options: { x: "2" } },
    { limits: { max_tokens: 9 }, accounts: ["c"] },
  );
  const sorted = (launch) => ({ ...launch, passEnv: launch.passEnv.toSorted() });
  const property = fc.property(fc.array(some.map(changesOf)), (steps) => {
    const joined = steps.reduce(withChanges, changesOf({}));
    expect(sorted(withChanges(launchOf(full), joined))).toEqual(
      sorted(steps.reduce(withChanges, launchOf(full))),
    );
  });
  fc.assert(property, { seed: 13 });
});

test.each([
  [[{ unlimited: ["memory"] }], { cpus: 2, unlimited: ["memory"] }],
  [[{ unlimited: ["memory"] }, { cpus: 4 }], { cpus: 4, unlimited: ["memory"] }],
  [[{ cpus: 4 }, { unlimited: ["cpus"] }], { memory: "1G", unlimited: ["cpus"] }],
  [[{ unlimited: ["memory"] }, { memory: "2G" }], { memory: "2G", cpus: 2 }],
])("resumes with the limits %j leave %j", (steps, limits) => {
  const joined = steps.map((each) => changesOf({ limits: each })).reduce(withChanges, changesOf({}));
  const first = launchOf({ limits: { memory: "1G", cpus: 2 } });
  expect(withChanges(first, joined)).toEqual(launchOf({ limits }));
});
