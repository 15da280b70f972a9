import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { descendantsOf } from "../../services/shared/linux/proc.js";
import { runningNode } from "../support/node.js";
import { program } from "../support/processes.js";
import { firstCommit, shellIn } from "../worktrees/repositories.js";
import { benchAgent, median, report, seconds } from "./measure.js";

const rounds = 11;

test.each([
  ["a run", []],
  ["a run with a worktree", ["--worktree"]],
])("what the sandbox adds to %s", async (what, flags) => {
  const node = await runningNode();
  shellIn(node.work, node.root)(firstCommit);
  const output = join(node.root, "output");
  async function timeRun(more) {
    const command = [process.execPath, program("jaah"), "run", "chunks 1", "--format", "json"];
    return (
      1000 *
      (await seconds([...command, ...flags, ...more, "--", ...benchAgent.argv], {
        env: node.env,
        cwd: node.work,
        output,
      }))
    );
  }
  const [plain, walled] = [[], []];
  for (let round = 0; round <= rounds; round++) {
    plain.push(await timeRun([]));
    walled.push(await timeRun(["--sandbox"]));
    expect(readFileSync(output, "utf8")).toContain('"sandbox":{');
  }
  const [without, within] = [plain, walled].map((times) => median(times.slice(1)));
  report(`${what}, without a sandbox`, without, "ms");
  report(`${what}: the sandbox adds`, within - without, "ms", 250);
});

test("the processes of an idle run in a sandbox", async () => {
  const node = await runningNode();
  const id = await node.launch(benchAgent, { sandbox: true, prompt: "", supervision: "interactive" });
  const { host_pid: host } = await node.inState(id, "idle");
  const names = descendantsOf(host).map(({ comm }) => comm);
  expect(names.slice(0, 2)).toEqual(["bwrap", "bwrap"]);
  report("processes under the host, beside bwrap and the agent", names.length - 3, "", 0);
});
