import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runningNode } from "../support/node.js";
import { jsonLines } from "../support/processes.js";

const config = `
[agents.mine]
env = { FLAVOUR = "plain", SIZE = "small" }
full_access_mode = "free"
model_flag = "-m"
add_dir_flag = "--root"
authenticate = { method_id = "token", key_meta = "secret", key_field = "value" }

[agents.next]
extends = "gemini"
command = ["no-such-gemini"]

[agents.folder]
command = ["${tmpdir()}"]
`;

const node = await runningNode({ config, onEnd: afterAll });

test("a profile in config.toml gives an agent its variables, flags, mode and key", async () => {
  await node.client.putAccount({ account: { slug: "own", provider: "mine" }, key: "fake-key-of-own" });
  const agent = node.agent({
    "session/new": (a) => ({
      sessionId: a.sessionId,
      modes: { currentModeId: "careful", availableModes: [{ id: "careful" }, { id: "free" }] },
    }),
    "session/set_mode": () => ({}),
    prompt: (a) => a.note([process.env.FLAVOUR, process.env.SIZE, process.argv.slice(3), a.key]),
  });
  const launch = { accounts: ["own"], env: { SIZE: "large" }, model: "m1", additional_dirs: [node.root] };

  const { of } = await node.ended(await node.launch(agent, { provider: "mine", ...launch }));

  expect(agent.notes()).toEqual([
    ["plain", "large", ["-m", "m1", "--root", node.root], { value: "fake-key-of-own" }],
  ]);
  expect(agent.frames()[1]).toMatchObject({ method: "authenticate", methodId: "token" });
  expect(of("session_start")[0].data).toMatchObject({ mode: "full-access", native_mode: "free" });
});

test("a login account points the agent at its folder, and nothing is authenticated", async () => {
  const loginDir = join(node.root, "login");
  mkdirSync(loginDir);
  await node.client.putAccount({ account: { slug: "plan", provider: "gemini", loginDir } });
  const agent = node.agent({
    prompt: (a) => a.note([process.env.GEMINI_CLI_HOME, a.fs.readdirSync(process.env.GEMINI_CLI_HOME)]),
  });

  await node.ended(await node.launch(agent, { provider: "next", accounts: ["plan"] }));

  expect(agent.notes()).toEqual([[loginDir, []]]);
  expect(agent.methods()).not.toContain("authenticate");
});

test("the catalogue says how to install what is missing, and shows only the agents that are asked for", async () => {
  const { stdout } = await node.jaah(["providers", "codex", "next"], { env: { PATH: node.work } });

  expect(stdout).toMatch(/^codex · not installed.*\n {2}Install it with: npm install -g \S+codex-acp@/);
  expect(stdout).toMatch(/\n {2}interrupt +partial +The turn ends/);
  expect(stdout).toMatch(/\nnext · not installed.*\n {2}no-such-gemini was not found\.\n/);
  expect(stdout).toMatch(/\nEvery agent\n {2}container \(api_key\) +yes\n {2}container \(login\) +no .*\n$/);
  expect(stdout).not.toContain("claude");
});

test("a folder is no installed agent, and an unknown name is refused with the known ones", async () => {
  const { stdout } = await node.jaah(["providers", "folder", "demo", "--format", "json"]);
  expect(jsonLines(stdout)).toMatchObject([
    { name: "demo", installed: true },
    { name: "folder", installed: false },
  ]);
  expect(await node.jaah(["providers", "gemni"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no agent "gemni"; there are .*gemini/),
  });
});

test("a profile behind the gateway gets it in NO_PROXY, and its own choice of permission", async () => {
  await node.client.putAccount({ account: { slug: "proxied", provider: "codex" }, key: "fake-proxied-key" });
  const agent = node.agent({
    prompt: async (a) => {
      const options = ["allow_always", "allow_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
      const params = { sessionId: a.sessionId, toolCall: { toolCallId: "t" }, options };
      a.note((await a.request("session/request_permission", params)).result.outcome.optionId);
      a.note(process.env.NO_PROXY);
    },
  });
  const env = { NO_PROXY: "inside.example" };
  await node.ended(await node.launch(agent, { provider: "codex", accounts: ["proxied"], env }));
  expect(agent.notes()).toEqual(["allow_once", "inside.example,127.0.0.1"]);
});
