import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { afterAll, expect, test } from "vitest";
import { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { toPlain } from "../../shared/base/plain/write.js";
import { splitOperands } from "./operands.js";
import { addRunFlags, launchOfRun, unattended } from "./run-flags.js";

const folder = mkdtempSync(join(tmpdir(), "jaah-flags-"));
afterAll(() => rmSync(folder, { recursive: true }));

function file(name, content) {
  writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, name);
}

async function parse(...words) {
  const command = addRunFlags(new Command().exitOverride().configureOutput({ writeErr: () => {} }));
  command.parse(words, { from: "user" });
  return launchOfRun(command.opts(), splitOperands(command.args, words));
}

const launchOf = async (...words) => toPlain(LaunchSchema, await parse(...words));
const demo = ["hi", "--agent", "demo"];

test("a prompt and an agent make one turn in the caller's folder", async () => {
  expect(await launchOf(...demo)).toMatchObject({
    session_id: expect.stringMatching(/^[0-9a-f]{10}$/),
    prompt: "hi",
    provider: "demo",
    argv: [],
    worktree: process.cwd(),
    supervision: "turn",
  });
});

test("limits on resources reach the launch, and a number that is none is refused", async () => {
  const { limits } = await launchOf(...demo, "--memory", "1.5G", "--cpus", ".5", "--max-processes", "200");
  expect(limits).toMatchObject({ memory: "1.5G", cpus: 0.5, max_processes: 200 });
  const none = await launchOf(...demo, "--memory", "none", "--cpus", "none", "--max-processes", "none");
  expect(none.limits.unlimited).toEqual(["memory", "cpus", "max_processes"]);
  await expect(parse(...demo, "--cpus", "50%")).rejects.toThrow("Write a number");
  await expect(parse(...demo, "--max-processes", "99999999999")).rejects.toThrow("The most is");
});

test("every flag reaches the launch", async () => {
  const flags = `--session s1 --task t1 --gate --model m --cwd sub --add-dir a --add-dir /b --worktree
    --env A=1=2 --env B= --label k=v --account one --account two --on-limit wait --ask-before publish,install
    --ask-before fetch --timeout 90m --idle 10s --question-timeout 1h --max-tokens 5000 --max-cost 2.50
    --effort high --option a=b=c --stall 5m --retries 0 --env C`;
  const charter = ["--charter", file("charter.md", "\ufeffBe brief.")];
  expect(await launchOf(...demo, ...flags.split(/\s+/), ...charter)).toMatchObject({
    session_id: "s1",
    task_id: "t1",
    supervision: "task",
    gate: true,
    model: "m",
    charter: "Be brief.",
    worktree: resolve("sub"),
    additional_dirs: [resolve("a"), "/b"],
    create_worktree: true,
    env: { A: "1=2", B: "" },
    pass_env: ["C"],
    effort: "high",
    options: { a: "b=c" },
    stall: "5m",
    retries: 0,
    labels: { k: "v" },
    accounts: ["one", "two"],
    on_limit: "wait",
    ask_before: ["publish", "install", "fetch"],
    limits: { timeout: "1h30m", idle: "10s", question_timeout: "1h", max_tokens: 5000, max_cost_usd: 2.5 },
  });
});

test("a team's launch file needs no id and no folder, and flags add to its commands and files", async () => {
  file("team.txt", "ours");
  const team = { provider: "demo", setup: ["a"], verify: ["b"], attach: ["team.txt"], verify_tries: 5 };
  const flags =
    `--worktree --base v1 --setup c --setup-timeout 1m --verify d --verify-tries 2 --verify-timeout 2m
    --release-after 3m --work-timeout 4m`.split(/\s+/);
  const files = [
    "--attach",
    file("mine.txt", "mine"),
    "--result-schema",
    file("schema.json", { type: "string" }),
  ];
  expect(await launchOf("hi", "--launch", file("team.json", team), ...flags, ...files)).toMatchObject({
    session_id: expect.stringMatching(/^[0-9a-f]{10}$/),
    worktree: process.cwd(),
    base: "v1",
    setup: ["a", "c"],
    setup_timeout: "1m",
    verify: ["b", "d"],
    verify_tries: 2,
    verify_timeout: "2m",
    release_after: "3m",
    limits: { work_timeout: "4m" },
    attach: [],
    attachments: [{ resource: { text: "ours" } }, { resource: { text: "mine" } }],
    result_schema: { type: "string" },
    supervision: "task",
  });
});

test("a variable has the form that it was given last, over a launch file too", async () => {
  const path = file("variables.json", { prompt: "hi", argv: ["a"], env: { A: "1" }, pass_env: ["B"] });
  const flags = "--env A --env B=2 --env C=3 --env C --env D --env D=4".split(" ");
  const { env, pass_env } = await launchOf("--launch", path, ...flags);
  expect({ env, pass_env }).toEqual({ env: { B: "2", D: "4" }, pass_env: ["A", "C"] });
});

test("an account needs no agent, which is left to the service", async () => {
  expect(await launchOf("hi", "--account", "work")).toMatchObject({ provider: "", accounts: ["work"] });
});

test("a gate makes the run a task, and --keep-open makes it interactive", async () => {
  expect((await launchOf(...demo, "--gate")).supervision).toBe("task");
  expect((await launchOf(...demo, "--keep-open")).supervision).toBe("interactive");
});

test("everything after -- is the agent's command, with a relative program anchored", async () => {
  expect(await launchOf("hi", "--", "./agent", "--model", "x", "--", "y")).toMatchObject({
    prompt: "hi",
    model: "",
    argv: [resolve("agent"), "--model", "x", "--", "y"],
  });
});

test("flags override a launch file, whose own paths start at its folder", async () => {
  const stored = { session_id: "s", worktree: "w", argv: ["a"], prompt_path: "p.md", limits: { idle: "1m" } };
  const path = file("launch.json", { ...stored, env: { A: "1" } });
  expect(await launchOf("--launch", path, "--timeout", "5s", "--env", "B=2")).toMatchObject({
    session_id: "s",
    worktree: join(folder, "w"),
    prompt_path: join(folder, "p.md"),
    supervision: null,
    env: { A: "1", B: "2" },
    limits: { idle: "1m", timeout: "5s" },
  });
  expect(await launchOf("other", "--launch", path)).toMatchObject({ prompt: "other", prompt_path: "" });
});

test("an MCP config gives its commands and URLs, less what is disabled", async () => {
  const mcpServers = {
    files: { command: "npx", args: ["files"], env: { ROOT: "/" }, autoApprove: [] },
    web: { url: "https://example.com/mcp", headers: { "X-Team": "a" } },
    off: { command: "off", disabled: true },
  };
  const launch = await launchOf(...demo, "--mcp-config", file("mcp.json", { mcpServers }));
  expect(launch.mcp_servers).toMatchObject([
    { name: "files", command: "npx", args: ["files"], env: [{ name: "ROOT", value: "/" }] },
    { name: "web", type: "http", url: "https://example.com/mcp", headers: [{ name: "X-Team", value: "a" }] },
  ]);
});

test.each([
  [["hi"], "name an agent"],
  [["fix", "the", "test", "--agent", "demo"], "in quotes"],
  [[" ", "--agent", "demo"], "the prompt is empty"],
  [[...demo, "--prompt-file", "p"], "not both"],
  [[...demo, "--timeout", "30"], "a number and a unit"],
  [[...demo, "--max-tokens", "1,000"], "plain digits"],
  [[...demo, "--max-cost", "1,5"], "such as 2.50"],
  [[...demo, "--cwd", ""], "It is empty"],
  [[...demo, "--env", "a-secret"], /^--env takes NAME=VALUE, or the NAME of one of your variables$/],
  [[...demo, "--env", "=secret"], /^--env takes NAME=VALUE, or the NAME of one of your variables$/],
  [[...demo, "--option", "secret"], /^--option takes KEY=VALUE$/],
  [[...demo, "--retries", "4294967296"], "The most is"],
  [[...demo, "--stall", "5"], "a number and a unit"],
  [[...demo, "--keep-open", "--task", "t"], "cannot be used with"],
  [[...demo, "--keep-open", "--verify", "true"], "cannot be used with"],
  [[...demo, "--verify-tries", "0"], "Give 1 to"],
  [[...demo, "--attach", "/no/such.png"], "--attach: /no/such.png: ENOENT"],
  [[...demo, "--charter", "/no/such.md"], "/no/such.md"],
  [[...demo, "--mcp-config", file("list.json", [])], "mcpServers"],
  [
    [...demo, "--mcp-config", file("bad.json", { mcpServers: { a: { command: "x", args: "y" } } })],
    "a: args",
  ],
])("bad usage is refused with its cause (%#)", async (words, cause) => {
  await expect(parse(...words)).rejects.toThrow(cause);
});

test("with nobody to ask the demo's question lapses, unless a timeout or an approval was asked for", async () => {
  const timeoutOf = async (...words) =>
    toPlain(LaunchSchema, unattended(await parse(...words))).limits.question_timeout;
  expect(await timeoutOf(...demo)).toBe("500ms");
  expect(await timeoutOf(...demo, "--question-timeout", "1h")).toBe("1h");
  expect(await timeoutOf(...demo, "--gate")).toBeNull();
  expect(await timeoutOf("hi", "--", "agent")).toBeNull();
});
