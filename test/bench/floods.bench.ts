import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { acpxArgv } from "../support/acpx.js";
import { runningNode } from "../support/node.js";
import { jsonLines, memoryMb, program, until } from "../support/processes.js";
import { benchFile, median, report, scaled, seconds } from "./measure.js";

const rounds = 7;

/** A service keeps a spare host from its second run on. */
const warmUpRounds = 2;

/** The next spare starts in this time, which would otherwise slow the next contender. */
const pauseMs = 1000;

// acpx needs Node 24, so everything here runs on that.
const [nodePath, acpx] = acpxArgv();
const benchAgent = { argv: [nodePath, benchFile("agent.mjs")] };

const commands = {
  "a bare reader": (prompt) => [nodePath, benchFile("bare-reader.mjs"), prompt, ...benchAgent.argv],
  acpx: (prompt) => [
    nodePath,
    acpx,
    "--agent",
    benchAgent.argv.join(" "),
    "--approve-all",
    "--format",
    "json",
    "exec",
    prompt,
  ],
  jaah: (prompt) => [nodePath, program("jaah"), "run", "--format", "json", prompt, "--", ...benchAgent.argv],
};

/** How many chunks or calls the event lines hold in their final form. */
function countIn(events) {
  const done = events.filter(({ status }) => status === "completed");
  const words =
    done
      .map(({ data }) => data.text ?? "")
      .join("")
      .match(/word \d{7} /g) ?? [];
  return words.length + done.filter(({ kind }) => kind === "command_execution").length;
}

/** Runs the contenders in turn, and gives the median of each. */
async function race(contenders, count = rounds) {
  const times = contenders.map(() => []);
  for (let round = 0; round < warmUpRounds + count; round++) {
    for (const [index, { node, client, prompt }] of contenders.entries()) {
      const output = join(node.root, "output");
      times[index].push(await seconds(commands[client](prompt), { cwd: node.work, env: node.env, output }));
      if (client !== "jaah") continue;
      expect(countIn(jsonLines(readFileSync(output, "utf8")))).toBe(Number(prompt.split(" ")[1]));
      await sleep(pauseMs);
    }
  }
  return times.map((all) => median(all.slice(warmUpRounds)));
}

test.each([
  ["chunks 1", 0.45],
  [`chunks ${scaled(100_000)}`, 0.28],
  [`tools ${scaled(10_000)}`, 0.42],
])("against the peers: %s", async (prompt, share) => {
  const node = await runningNode({ nodePath });
  const nodeWithoutSpare = await runningNode({ nodePath, config: "spare_host = false\n" });
  const [bare, peer, jaah, withoutSpare] = await race([
    ...Object.keys(commands).map((client) => ({ node, client, prompt })),
    { node: nodeWithoutSpare, client: "jaah", prompt },
  ]);
  report(`${prompt}: a bare reader`, bare, "s");
  report(`${prompt}: acpx`, peer, "s");
  report(`${prompt}: jaah`, jaah, "s");
  report(`${prompt}: jaah with no spare host`, withoutSpare, "s");
  report(`${prompt}: jaah against the bare reader`, jaah / bare, "times", 2);
  report(`${prompt}: jaah against acpx`, jaah / peer, "times", share);
});

test.each([
  ["chunks", scaled(100_000)],
  ["tools", scaled(10_000)],
])("ten times the %s", async (work, count) => {
  const node = await runningNode({ nodePath });
  const prompts = [count, 10 * count].map((size) => `${work} ${size}`);
  const [small, large] = await race(
    prompts.map((prompt) => ({ node, client: "jaah", prompt })),
    3,
  );
  report(`${prompts[1]}: jaah`, large, "s");
  report(`${prompts[1]}: against a tenth`, large / small, "times", 11);

  for (const prompt of prompts) {
    const id = await node.launch(benchAgent, { prompt, supervision: "interactive" });
    const { host_pid } = await until(() =>
      node.session(id).then((now) => now.state === "idle" && now.last_seq > 2 && now),
    );
    report(`${prompt}: the host's peak RSS`, memoryMb(host_pid, "VmHWM"), "MB", 120);
  }
});
