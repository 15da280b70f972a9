import { expect, test } from "vitest";
import { parseBatch } from "./file.js";

const parse = (...lines) => parseBatch(lines.join("\n"), "dir/night.toml");
const task = ["[[tasks]]", 'id = "a"'];

test("a task's values replace the defaults, and its tables are laid over them", () => {
  const batch = parse(
    "[defaults]",
    'provider = "x"\ncontainer = "c"\nprompt_path = "p.md"\nverify = ["a", "b"]\nsetup = ["s"]',
    'env = { A = "1", B = "1" }\nlimits = { idle = "1m", timeout = "1h" }',
    ...task,
    'prompt = "go"\nlauncher = "l"\nverify = []\nenv = { B = "2" }\ntimeout = "2h"',
  );
  expect(batch).toMatchObject({ name: "night", parallel: 4, tasks: [{ id: "a" }] });
  expect(batch.tasks[0].keys).toEqual({
    provider: "x",
    prompt: "go",
    launcher: "l",
    verify: [],
    setup: ["s"],
    env: { A: "1", B: "2" },
    limits: { idle: "1m", timeout: "2h" },
  });
});

test.each([
  ['agent = "x"\naccount = "work"', { provider: "x", accounts: ["work"] }],
  ['worktree = true\ncwd = "app"', { create_worktree: true, worktree: "app" }],
  ['worktree = "app"', { worktree: "app" }],
  ['verify = "a"\nverify-tries = 2', { verify: ["a"], verify_tries: 2 }],
  ['max-cost = 2\nlimits.work-timeout = "1h"', { limits: { max_cost_usd: 2, work_timeout: "1h" } }],
  [
    'memory = "2G"\ncpus = 0.5\nmax-processes = 99',
    { limits: { memory: "2G", cpus: 0.5, max_processes: 99 } },
  ],
  ["env = { CI = true, JOBS = 4, a-b = 'c' }", { env: { CI: "true", JOBS: "4", "a-b": "c" } }],
  ['prompt = """\r\none\r\ntwo"""', { prompt: "one\ntwo" }],
])("a task may say %j", (lines, keys) => {
  expect(parse(...task, lines).tasks[0].keys).toEqual(keys);
});

test.each([
  [[...task, "prompt = go"], "dir/night.toml:3:10: "],
  [[...task, 'id = "b"'], "dir/night.toml:3:"],
  [["```toml", ...task], /:1:1: .*Markdown fence/],
  [[...task, "prompt = “go”"], /:3:10: .*straight quotes/],
  [[...task, 'prompt =\u00a0"go"'], /:3:9: .*non-breaking space/],
  [[], "tasks: expected a table for each"],
  [["[tasks.a]"], "tasks: expected a table for each"],
  [["[[task]]"], "task: unknown key; the file has"],
  [['agent = "x"', ...task], "agent: is a key of a run; put it under [defaults]"],
  [['name = "my night"', ...task], "name: must start with"],
  [["parallel = 0", ...task], "parallel: expected a whole number"],
  [['parallel = "3"', ...task], "parallel: expected a whole number"],
  [["[[defaults]]", ...task], "defaults: expected one table"],
  [["[defaults]", "parallel = 2", ...task], "defaults: parallel: is a key of the whole batch"],
  [["[defaults]", "verfy = 1", ...task], "defaults: verfy: unknown key"],
  [[...task, "[[tasks]]"], "task number 2: id: is required"],
  [[...task, ...task], "task a: id: is used twice"],
  [["[[tasks]]", 'id = "../a"'], "task number 1: id: must start with"],
  [["[[tasks]]", `id = "${"a".repeat(46)}"`], "id: is too long"],
  [[...task, "timeout = 30"], "task a: limits.timeout: expected a duration in quotes"],
  [[...task, 'agent = "x"', 'provider = "y"'], "task a: provider: provider is given twice"],
  [[...task, 'session_id = "s"'], "task a: session_id: comes from the task's id"],
  [[...task, 'supervision = "turn"'], "task a: supervision: must be task"],
  [[...task, 'labels.batch = "b"'], "task a: labels.batch: comes from"],
  [[...task, 'argv = "node a.js"'], "task a: argv: expected a list of words"],
  [[...task, 'env = ["TOKEN"]'], "pass_env lists variables of yours"],
  [[...task, "env.NODE = 20.10"], "task a: env.NODE: expected a string"],
])("a file with %j is refused with its line or key", (lines, message) => {
  expect(() => parse(...lines)).toThrow(message);
});
