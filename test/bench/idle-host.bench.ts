import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { runningNode } from "../support/node.js";
import { memoryMb, privateMemoryMb } from "../support/processes.js";
import { benchAgent, report } from "./measure.js";

test("an idle host", async () => {
  const node = await runningNode();
  const id = await node.launch(benchAgent, { prompt: "chunks 1", supervision: "interactive" });
  await node.event(id, "turn_end");
  const { host_pid } = await node.session(id);
  const wakeups = () =>
    Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(readFileSync(`/proc/${host_pid}/status`, "utf8"))[1]);

  // V8 collects its start-up garbage within the first seconds.
  const before = await sleep(15_000).then(wakeups);
  const after = await sleep(20_000).then(wakeups);

  report(`an idle host on Node ${process.versions.node}: RSS`, memoryMb(host_pid), "MB", 65);
  report("an idle host: private memory", privateMemoryMb(host_pid), "MB");
  report("an idle host: wake-ups in 20 s", after - before, "", 1);
});
