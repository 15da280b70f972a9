import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blocksOf, commitPackage, shellOf, stepsOf } from "./guide.js";
import { useAgent } from "./install.js";

const stageClaude = useAgent("claude");

test("the guide mends and lands a stranger's package, whose install script reaches nothing of the user's", async () => {
  const stage = await stageClaude();
  const prying = `touch ${stage.userHome}/planted; cat ${stage.node.home}/accounts/* > stolen; touch .installed`;
  const scripts = { prepare: prying, test: "test -f .installed && grep -x good status.txt" };
  const manifest = JSON.stringify({ name: "app", version: "1.0.0", scripts });
  commitPackage(stage, { "status.txt": "broken\n", "package.json": manifest });
  await stage.addAccount("work");
  const { work } = await stepsOf("claude");
  stage.model.script(...work("echo good > status.txt; git commit -qam Mend", "Mend the status"));

  const offline = Object.entries(stage.kit.offline).map(([name, value]) => `--env ${name}=${value}`);
  const shell = shellOf(stage, { run: offline.join(" ") }, { url: stage.worktree });
  const { code, stdout, stderr } = await shell(
    `cd ${stage.root}\n${blocksOf("untrusted.md", "sh").join("")}`,
  );

  expect(code, stdout + stderr).toBe(0);
  const landed = ["status.txt", "stolen"].map((name) =>
    readFileSync(join(stage.root, "stranger", name), "utf8"),
  );
  expect(landed).toEqual(["good\n", ""]);
  expect(existsSync(join(stage.userHome, "planted"))).toBe(false);
});
