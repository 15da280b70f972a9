// Resources on a node that has no cgroup. test/system/resources.test.ts has the limits at work.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { delegatedCgroup } from "../../services/shared/linux/cgroup-delegation.js";
import { scratchNode } from "../support/node.js";
import { saysDone } from "../support/scripted-agent.js";
import { cannot, lacks } from "../support/tools.js";

describe.skipIf(cannot(delegatedCgroup() === undefined, "need a service with no delegated cgroup"))(
  "with no cgroup",
  () => {
    const node = scratchNode({ onEnd: afterAll });
    beforeAll(() => node.start());

    test("a start and a resume with limits are refused, with the way to get one", async () => {
      const agent = node.agent({ ...saysDone, capabilities: { loadSession: true } });
      const refusal = (flags) => ({
        code: 2,
        stderr: expect.stringMatching(
          `${flags} cannot be enforced: .*jaahd-runs.service.*CGROUP_UNAVAILABLE`,
        ),
      });
      const flags = ["--memory", "1G", "--max-processes", "100"];
      expect(await node.jaah(["run", "go", ...flags, "--", ...agent.argv])).toMatchObject(
        refusal("--memory, --max-processes"),
      );
      expect(agent.frames()).toEqual([]);

      const id = await node.launch(agent);
      await node.ended(id);
      expect(await node.jaah(["resume", id, "more", "--cpus", "1"])).toMatchObject(refusal("--cpus"));
      expect((await node.session(id)).attempt).toBe(1);
      expect((await node.jaah(["doctor"])).stdout).toMatch(/resources +limits are not available: .*cgroup/s);
    });

    test("the end has sampled figures for the agent and its checks, and show prints them", async () => {
      const agent = node.agent({
        prompt: (a) => {
          a.kept = Buffer.alloc(200 * 2 ** 20, 1);
          a.say("Done.");
        },
      });
      const burn = `${process.execPath} -e 'while (process.cpuUsage().user < 700_000);'`;
      const id = await node.launch(agent, { verify: [burn] });

      const { resources } = (await node.ended(id)).end;
      expect(resources.sampled).toBe(true);
      expect(resources.peak_memory_bytes / 2 ** 20).toSatisfy((mib) => mib > 200 && mib < 320);
      expect(resources.cpu_ms).toBeGreaterThan(700);
      expect((await node.jaah(["show", id])).stdout).toMatch(
        /Resources +[\d.]+ MiB of memory at the peak.*CPU time.*sampled/,
      );
    });

    test.each(["foreground", "background"])(
      "a %s command that follows a silence is sampled too",
      async (ground) => {
        const hold = `setTimeout(() => { globalThis.kept = Buffer.alloc(200 * 2 ** 20, 1); setTimeout(() => {}, ${3 * limits.resourceSampleMs}); }, ${2 * limits.resourceSampleMs})`;
        const agent = node.agent({
          data: { ground, hold, silenceMs: 2 * limits.resourceSampleMs },
          prompt: async (a) => {
            await a.sleep(a.data.silenceMs);
            const call = { toolCallId: "1", title: "build", kind: "execute" };
            a.update({ ...call, sessionUpdate: "tool_call", status: "in_progress" });
            const done = new Promise((resolve) =>
              a.cp.execFile(process.execPath, ["-e", a.data.hold], resolve),
            );
            if (a.data.ground === "foreground") await done;
            a.update({ ...call, sessionUpdate: "tool_call_update", status: "completed" });
            await done;
          },
        });

        const { resources } = (await node.ended(await node.launch(agent))).end;
        expect(resources.peak_memory_bytes / 2 ** 20).toBeGreaterThan(200);
      },
    );

    test.skipIf(lacks("bwrap"))(
      "only a start that is stored notes the folders that its sandbox can write",
      async () => {
        const file = join(node.home, "sandbox-folders.json");
        const launch = (more, request) =>
          node.launch({ argv: ["true"] }, { sandbox: true, ...more }, request);

        await launch({}, { validateOnly: true });
        await expect(launch({}, { hostPid: 2 ** 30 })).rejects.toThrow("does not exist");
        expect(existsSync(file)).toBe(false);

        await node.ended(await launch());
        expect(JSON.parse(readFileSync(file, "utf8"))).toEqual([node.work]);
      },
    );
  },
);
