import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { LaunchSchema, LimitsSchema, OnLimit } from "../../../../gen/jaah/runtime/v1/launch_pb.js";
import { fromPlain } from "./read.js";
import { toPlain } from "./write.js";

test("every key is there, unset is null, a 64-bit count is a number and a duration is text", () => {
  const limits = create(LimitsSchema, { idle: { seconds: 5400n, nanos: 250_000_000 }, maxTokens: 0n });
  expect(toPlain(LimitsSchema, limits)).toEqual({
    timeout: null,
    work_timeout: null,
    memory: null,
    cpus: null,
    max_processes: null,
    unlimited: [],
    idle: "1h30m250ms",
    question_timeout: null,
    max_tokens: 0,
    max_cost_usd: null,
  });
});

test("the strict reader takes back what was written", () => {
  const launch = create(LaunchSchema, {
    argv: ["agent", ""],
    env: { A: "1" },
    sessionMeta: { nested: [1, null] },
    mcpServers: [{ name: "docs", env: [{ name: "B", value: "2" }] }],
    onLimit: OnLimit.WAIT,
    limits: { maxCostUsd: 0.5 },
  });
  const plain = JSON.parse(JSON.stringify(toPlain(LaunchSchema, launch)));
  expect(plain).toMatchObject({ on_limit: "wait", supervision: null });
  expect(fromPlain(LaunchSchema, plain, { strict: true })).toEqual(launch);
});
