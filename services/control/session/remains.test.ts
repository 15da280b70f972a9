import { expect, test } from "vitest";
import { play, runningSession } from "../../../test/support/session-rig.js";
import { limits } from "../../shared/base/limits.js";

const byHost = { peak_memory_bytes: 10, cpu_ms: 20, sampled: true };
const used = { peakMemoryBytes: 1, cpuMs: 2 };

test.each([
  ["the host's figures", [["report", "closed", { resources: byHost }]], used, byHost],
  ["the cgroup's, if the host was lost", [], used, { peak_memory_bytes: 1, cpu_ms: 2, sampled: false }],
  ["no peak that nobody measured", [], { cpuMs: 2 }, { peak_memory_bytes: null, cpu_ms: 2, sampled: false }],
  ["none, if there are none", [], undefined, null],
])("an end has %s", async (_, steps, byCgroup, resources) => {
  const rig = await play(await runningSession(), steps);
  expect((await rig.end({ remains: { survivors: [], used: byCgroup } })).resources).toEqual(resources);
});

test("an end names the first survivors as text, and counts the rest", async () => {
  const survivors = Array.from({ length: limits.namedSurvivors + 3 }, (_, pid) => ({
    pid,
    name: "\u001b[2J\n",
  }));
  const end = await (await runningSession()).end({ remains: { survivors } });
  expect(end.survivors).toEqual(survivors.slice(0, limits.namedSurvivors));
  expect(end.notes).toEqual([
    expect.stringMatching(/^could not be killed.*"\\u001b\[2J\\n" \(pid 0\).* and 3 more$/),
  ]);
});

test("a resume changes one limit and keeps the others", async () => {
  const rig = await runningSession({ limits: { memory: "1G", cpus: 2 } });
  await play(rig, ["end", ["resume", { prompt: "more", changes: { limits: { memory: "2G" } } }]]);
  expect(rig.state.settings.resources).toEqual({ memory: "2G", cpus: 2 });
});
