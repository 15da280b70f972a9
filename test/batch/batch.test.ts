import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runningNode } from "../support/node.js";
import { jsonLines } from "../support/processes.js";

/** Does what the first word of its prompt says. */
async function prompt(a) {
  if (a.text === "hold") await a.gate("go");
  if (a.text === "ask") await a.request("_jaah.ai/input_request", { questions: [{ question: "Which?" }] });
  else if (a.text === "fail") await a.request("_jaah.ai/task_fail", { reason: "it cannot be done" });
  else await a.request("_jaah.ai/task_complete", { summary: "Done." });
}

async function stage() {
  const node = await runningNode();
  const agent = node.agent({ prompt });
  const folder = join(node.root, "plans");
  mkdirSync(folder);
  const path = join(folder, "night.toml");
  return {
    ...node,
    agent,
    folder,
    /** Writes the file, with each task's lines by its id. */
    plan(tasks, top = "") {
      const tables = Object.entries(tasks).map(([id, lines]) => `[[tasks]]\nid = "${id}"\n${lines}`);
      writeFileSync(path, [top, `[defaults]\nargv = ${JSON.stringify(agent.argv)}`, ...tables].join("\n"));
    },
    batch: (...flags) => node.jaah(["batch", path, ...flags]),
    follow: (...flags) => node.spawn("jaah", ["batch", path, ...flags]),
    ids: async () => (await node.client.listSessions({})).sessions.map(({ sessionId }) => sessionId),
  };
}

const says = (text) => `prompt = "${text}"`;
const linesOf = ({ stdout }) => stdout.trim().split("\n");

test("a batch keeps to parallel, outlives its command, and exits 0 only if all settled", async () => {
  const node = await stage();
  writeFileSync(join(node.folder, "b.md"), "fail");
  node.plan({ a: says("hold"), b: 'prompt_path = "b.md"' }, "parallel = 1");

  const following = node.follow();
  await expect.poll(() => following.output.stdout).toMatch(/^night-\d{12}-a +running/m);
  following.child.kill("SIGINT");
  expect((await following.done).code).toBe(130);
  const [a, b] = await node.ids();
  expect(await node.session(a)).toMatchObject({
    state: "running",
    task_id: "a",
    supervision: "task",
    cwd: node.work,
  });
  expect(await node.session(b)).toMatchObject({ state: "queued", labels: { batch: "night" } });

  node.agent.release("go");
  const { code, stdout, stderr } = await node.batch("--format", "json");
  expect(jsonLines(stdout).at(-1)).toMatchObject({ session_id: b, outcome: "failed" });
  expect(stderr).toMatch(
    /^Joining.*nothing new is started.*\nb: .*it cannot be done.*\n1 of 2 tasks settled/,
  );
  expect(code).toBe(1);
  expect(node.agent.prompts()).toEqual(["hold", "fail"]);
});

test("every task is checked before one starts", async () => {
  const node = await stage();
  node.plan({ a: says("go"), b: `${says("go")}\nworktree = true`, c: "", d: "", e: says("night.toml") });

  const { code, stderr } = await node.batch();

  expect(stderr).toMatch(/night\.toml: task b: create_worktree: /);
  expect(stderr).toMatch(/night\.toml: tasks c, d: prompt: is empty/);
  expect(stderr).toMatch(/night\.toml: task e: prompt: .*write prompt_path/);
  expect(code).toBe(2);
  expect(await node.ids()).toEqual([]);
});

test("nothing starts twice: not for two commands at once, an edited file or a removed task", async () => {
  const node = await stage();
  node.plan({ a: says("one"), b: says("two") });
  const [first, second] = await Promise.all([node.batch("--detach"), node.batch("--detach")]);
  const [a, b] = linesOf(first);
  expect(second.stdout).toBe(first.stdout);
  await Promise.all([a, b].map(node.ended));

  await node.client.removeSession({ sessionId: b });
  node.plan({ a: says("edited"), c: says("three"), b: says("two") });
  const { code, stderr } = await node.batch();

  expect(stderr).toMatch(/Changed since.*: a\nRemoved since.*: b\nStarted 1 task/);
  expect(code).toBe(0);
  expect(await node.ids()).toEqual([a, a.replace(/a$/, "c")]);
  expect(node.agent.prompts().sort()).toEqual(["one", "three", "two"]);
});

test("a command that was killed half-way is made up for, even by another user", async () => {
  const node = await stage();
  const ids = Array.from({ length: 30 }, (_, index) => `t${index}`);
  node.plan(Object.fromEntries(ids.map((id) => [id, says("hold")])), "parallel = 1");
  const killed = node.follow("--detach");
  await expect.poll(async () => (await node.ids()).length, { interval: 1 }).toBeGreaterThan(0);
  killed.child.kill("SIGKILL");
  await killed.done;
  rmSync(join(node.home, "batches"), { recursive: true });

  const started = linesOf(await node.batch("--detach"));

  expect(started).toEqual(ids.map((id) => started[0].replace(/t0$/, id)));
  expect((await node.ids()).sort()).toEqual(started.sort());
});

test("commands take a task's bare id, unless a session has that id or several batches have that task", async () => {
  const node = await stage();
  node.plan({ tax: says("ask") });
  const [first] = linesOf(await node.batch("--detach"));
  const { requestId } = await node.request(first);
  const shown = async () =>
    JSON.parse((await node.jaah(["show", "tax", "--format", "json"])).stdout).session_id;

  expect(await shown()).toBe(first);
  expect(await node.jaah(["answer", requestId.replace(first, "tax"), "this"])).toMatchObject({ code: 0 });
  expect((await node.jaah(["events", "tax", "--follow"])).stdout).toContain("settled");
  expect(await node.jaah(["show", "tx"])).toMatchObject({ code: 4 });

  const [second] = linesOf(await node.batch("--detach", "--again"));
  expect(await node.jaah(["close", "tax"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`give one of ${first}, ${second}`),
  });

  await node.launch(node.agent, { session_id: "tax" });
  expect(await shown()).toBe("tax");
});
