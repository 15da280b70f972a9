// The manual's virtual machine, on the image of the system tests.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchNode } from "../support/node.js";
import { processesIn, repository } from "../support/processes.js";
import { checkNoSurvivors, checkOneEnd, checkOrdered } from "../support/promises.js";
import { scriptedAgent } from "../support/scripted-agent.js";
import { launcherInManual, socketFoldersOf } from "./rig.js";
import { git, key, prepareRepository, signedIn } from "./work.js";

const script = {
  capabilities: { sessionCapabilities: { additionalDirectories: {} } },
  prompt: async (a) => {
    const { request } = process.getBuiltinModule("node:http");
    const call = (method) =>
      new Promise((resolve) => {
        const path = `/jaah.runtime.v1.RuntimeService/${method}`;
        const headers = { "content-type": "application/json" };
        request({ socketPath: a.runtimeSocket, path, method: "POST", headers }, async (reply) =>
          resolve(JSON.parse(Buffer.concat(await reply.toArray())).details[0].debug.reason),
        ).end(JSON.stringify({ sessionId: a.data }));
      });
    for (const method of ["AccountKey", "EventsAppend", "HostAttach"]) a.note(await call(method));
    a.note(a.fs.readdirSync("/sys/class/net"));
    const requestedSchema = { type: "object", properties: { word: { type: "string" } } };
    const form = { sessionId: a.sessionId, mode: "form", message: "Say a word.", requestedSchema };
    a.fs.writeFileSync("word", (await a.request("elicitation/create", form)).result.content.word);
    a.cp.execSync("git add word && git commit -qm 'Add the word'");
    a.say("Done.");
  },
};

test("a host in a QEMU guest gets its key, signs its agent in, asks across a restart, and settles", async () => {
  const image = execFileSync(`${repository}test/system/image.sh`, { encoding: "utf8" }).trim();
  const config = launcherInManual("vm")
    .replace("command = [", 'command = ["env", "ACCEL=tcg",')
    .replace('"/srv/vm"', JSON.stringify(image));
  const node = scratchNode({ config, waitMs: 300_000 });
  prepareRepository(node);
  await node.start();
  await node.client.putAccount({ account: { slug: "work" }, key });
  const id = "s";
  const tools = join(node.root, "tools");
  mkdirSync(tools);
  const agent = scriptedAgent(join(tools, "agent.mjs"), { ...script, data: id });

  const [nodePath, program, scriptPath] = agent.argv;
  copyFileSync(program, join(tools, "program.mjs"));

  await node.launch(
    { argv: [nodePath, join(tools, "program.mjs"), scriptPath] },
    {
      ...signedIn,
      session_id: id,
      launcher: "vm",
      create_worktree: true,
      additional_dirs: [tools],
    },
  );
  await node.inState(id, "waiting");
  const { requestId } = await node.request(id);
  const run = `/tmp/jaah-vm-${socketFoldersOf(node)[0]}`;
  const pids = processesIn(run).map(({ pid }) => pid);
  await node.stop("SIGKILL");
  await node.start();
  await node.answer(requestId, { word: "plum" });

  const { end, events, of } = await node.ended(id);
  expect(end, readFileSync(node.pathOf(id, "launcher.log"), "utf8")).toMatchObject({
    outcome: "settled",
    notes: [],
  });
  checkOrdered(events);
  checkOneEnd(events);
  const metaSha256 = createHash("sha256").update(JSON.stringify({ key })).digest("hex");
  expect(agent.frames()).toContainEqual({ method: "authenticate", methodId: "key", metaSha256 });
  expect(of("session_start")[0].data.key_in_env).toBe(false);
  expect(agent.notes()).toEqual(["NOT_RUN_HOST", "NOT_RUN_HOST", "NOT_RUN_HOST", ["lo"]]);
  expect(git(node, "show", `jaah/${id}:word`)).toBe("plum");
  expect(statSync(join(end.worktree.path, "word")).uid).toBe(process.getuid());
  checkNoSurvivors(pids);
  expect(existsSync(run)).toBe(false);
  expect(socketFoldersOf(node)).toEqual([]);
});
