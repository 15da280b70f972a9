import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { descendantsOf } from "../../services/shared/linux/proc.js";
import { useAgent } from "../agents/install.js";
import { privateMemoryMb, repository } from "../support/processes.js";
import { report } from "./measure.js";

const runs = 4;
const commands = 10;
const stageClaude = useAgent("claude");

const isOfRuntime = ({ pid }) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`${repository}dist/`);

/** A host, and whatever under it runs a program of this installation. */
const runtimeMb = (hostPid) =>
  [{ pid: hostPid }, ...descendantsOf(hostPid).filter(isOfRuntime)]
    .map(({ pid }) => privateMemoryMb(pid))
    .reduce((sum, megabytes) => sum + megabytes);

test("the runtime's private memory beside real Claude on a key", async () => {
  const stage = await stageClaude();
  await stage.addAccount("work");
  const hostPids = [];
  const afterTurn = [];
  for (let run = 0; run < runs; run++) {
    const id = `s${run}`;
    const steps = Array.from({ length: commands }, (_, count) => ({ act: { run: `echo ${count}` } }));
    stage.model.script(...steps, { say: "Done." });
    await stage.jaah(["run", "Go", ...stage.flags(id), "--account", "work", "--keep-open", "--detach"]);
    await stage.event(id, "turn_end");
    expect(stage.finished(id, "command_execution")).toHaveLength(commands);
    hostPids.push((await stage.node.session(id)).host_pid);
    afterTurn.push(runtimeMb(hostPids.at(-1)));
  }
  report(`beside Claude: the most of ${runs} runs, at a turn's end`, Math.max(...afterTurn), "MB", 38);
  await sleep(20_000);
  report("beside Claude: the same after 20 s at rest", Math.max(...hostPids.map(runtimeMb)), "MB", 38);
});
