import { expect, test } from "vitest";
import { stageRealAgent } from "../support/real-agent.js";
import { whyNoSandbox } from "../support/sandbox.js";
import { cannot } from "../support/tools.js";
import { expectTokensOfLog, otelEnv, startCollector } from "./collector.js";

test.skipIf(cannot(whyNoSandbox() === undefined, "run a real agent"))(
  "the real Gemini CLI's run is one trace, with a span for each model call and the tokens of the log",
  async () => {
    const stage = await stageRealAgent("gemini");
    const collector = await startCollector({ listening: await stage.sandbox.listen() });
    Object.assign(stage.node.env, otelEnv(collector));
    const key = await stage.addAccount("work");
    stage.model.script({ act: { run: "echo PRIVATE" } }, { status: 400, message: "PRIVATE refusal" });

    await stage.jaah(["run", "PRIVATE", ...stage.flags("s"), "--account", "work"], { code: 1 });
    stage.model.script({ say: "PRIVATE reply" });
    await stage.jaah(["resume", "s", "PRIVATE again"]);

    const { spans, paths, named } = await collector.trace("s", 2);
    expect(paths).toContain("/attempt/invoke_agent gemini/execute_tool execute");
    const errorsOf = (name) => named(name).map(({ attributes }) => attributes["error.type"]);
    expect(errorsOf("chat gemini")).toEqual([undefined, "request_refused", undefined]);
    expect(errorsOf("invoke_agent")).toEqual(["request_refused", undefined]);
    expect(named("chat")).toHaveLength(stage.model.calls.length);
    expect(named("chat")[0].ms).toBeGreaterThan(0);
    expect(named("chat")[0].attributes["gen_ai.provider.name"]).toBe("gcp.gemini");
    expect(stage.model.billed().output_tokens).toBeGreaterThan(0);
    expectTokensOfLog(spans, stage.events("s"));
    expectTokensOfLog(spans, [{ kind: "usage", data: stage.model.billed() }]);
    expect(collector.requests.map(({ body }) => body).join()).not.toMatch(new RegExp(`PRIVATE|${key}`));
  },
);
