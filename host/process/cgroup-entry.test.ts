import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { programsIn } from "../../services/shared/linux/cgroup-attempt.js";
import { programIn } from "./cgroup-entry.js";

// A plain folder stands for the cgroup.
const folder = mkdtempSync(join(tmpdir(), "jaah-entry-"));
afterAll(() => rmSync(folder, { recursive: true }));
mkdirSync(programsIn(folder), { recursive: true });
symlinkSync("/usr/bin/env", join(folder, "a=b"));

const odd = { "a.b": "s3cret", "-i": "", "it's \\ $x #": `s3cret 'two' "words"\n\\_ \${PATH}` };

test.each([
  ["env", { PLAIN: "s3cret" }],
  ["env", odd],
  ["./a=b", odd],
])("%s starts in the cgroup with %j, and no value is in the arguments", (command, variables) => {
  const given = { ...variables, PATH: "/usr/bin:/bin", PWD: folder };
  const { argv, cwd, env } = programIn(folder, { argv: [command, "-0"], cwd: folder, env: given });
  const printed = execFileSync(argv[0], argv.slice(1), { cwd, env, encoding: "utf8" });

  // Bash, where it is /bin/sh, adds these two.
  const got = printed.split("\0").filter((pair) => pair !== "" && !/^(_|SHLVL)=/.test(pair));
  expect(new Set(got)).toEqual(new Set(Object.entries(given).map((pair) => pair.join("="))));
  expect(argv.join(" ")).not.toContain("s3cret");
  expect(readFileSync(join(programsIn(folder), "cgroup.procs"), "utf8")).toBe("0\n");
});
