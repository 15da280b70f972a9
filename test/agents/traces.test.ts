import { expect, test } from "vitest";
import { expectTokensOfLog, otelEnv, startCollector } from "../traces/collector.js";
import { useAgent } from "./install.js";
import { delegation } from "./scenarios/delegation.js";

const stageClaude = useAgent("claude");

test("real Claude's run with a subagent is one trace under its caller's, whose tokens are those that were billed", async () => {
  const stage = await stageClaude();
  const collector = await startCollector({ listening: await stage.sandbox.listen() });
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  Object.assign(stage.node.env, otelEnv(collector), { TRACEPARENT: `00-${traceId}-00f067aa0ba902b7-01` });
  const key = await stage.addAccount("work");
  const prompt = "PRIVATE prompt";
  stage.model.script({ act: { run: "echo PRIVATE" } }, ...delegation(stage, prompt).steps, {
    say: "PRIVATE reply",
  });

  await stage.jaah(["run", prompt, ...stage.flags("s"), "--account", "work"]);

  const { spans, paths, named } = await collector.trace("s");
  expect(spans[0].traceId).toBe(traceId);
  expect(paths).toContain("/attempt/invoke_agent claude/execute_tool execute");
  expect(paths).toContain("/attempt/invoke_agent claude/invoke_agent subagent/execute_tool execute");
  expect(named("chat claude")).toHaveLength(stage.model.calls.length);
  expect(stage.model.billed().cache_read_tokens).toBeGreaterThan(0);
  expectTokensOfLog(spans, stage.events("s"));
  expectTokensOfLog(spans, [{ kind: "usage", data: stage.model.billed() }]);
  expect(collector.requests.map(({ body }) => body).join()).not.toMatch(
    new RegExp(`PRIVATE|Be the child|${key}`),
  );
});
