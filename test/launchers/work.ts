// One piece of work for a scripted agent in any kind of guest.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { commitWorkFolder } from "../bounds/repository.js";
import { resumable } from "../checks/commands.js";
import { checkOneEnd, checkOrdered, checkVerified } from "../support/promises.js";
import { socketFoldersOf } from "./rig.js";

export const key = "sk-fake-0123456789abcdef";

export const signedIn = { accounts: ["work"], authenticate: { method_id: "key", key_meta: "key" } };

export const git = (node, ...args) =>
  execFileSync("git", args, { cwd: node.work, env: node.env, encoding: "utf8" }).trim();

/** It runs each prompt as a shell script, and says what that printed. */
export const runsScripts = {
  ...resumable,
  prompt: (a) => a.say(`${a.cp.execSync(`{ ${a.text}\n} 2>&1 || true`)}`.trim() || "nothing"),
};

export function prepareRepository(node) {
  commitWorkFolder(node);
  git(node, "config", "user.name", "Ada");
  git(node, "config", "user.email", "ada@example.com");
}

export const said = ({ of, end }) => of("assistant_message").at(-1)?.data.text ?? `nothing: ${end.message}`;

/** Set-up, a commit, a check, a resume, the diff and the landing. `guest` has the launch's keys that choose one. */
export async function workAndLand(node, agent, guest) {
  const commit = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm "Add ${name}"`;
  const id = await node.launch(agent, {
    ...guest,
    create_worktree: true,
    setup: ["echo ready > prepared"],
    verify: ["test -f one"],
    prompt: `${commit("one")}; cat prepared`,
  });
  expect(said(await node.ended(id))).toBe("ready");
  await node.client.resumeSession({
    sessionId: id,
    resumeId: "r",
    prompt: `${commit("two")}; git log --format=%s`,
  });
  const ended = await node.ended(id);

  expect(said(ended)).toBe("Add two\nAdd one\nStart");
  expect(ended.end).toMatchObject({
    outcome: "settled",
    verified: true,
    notes: [],
    worktree: { unsaved: [], notes: [] },
  });
  for (const check of [checkOrdered, checkOneEnd, checkVerified]) check(ended.events);
  expect(socketFoldersOf(node)).toEqual([]);
  expect((await node.jaah(["diff", id])).stdout).toContain("+two");
  expect(await node.jaah(["land", id])).toMatchObject({ code: 0 });
  expect(git(node, "log", "--no-merges", "--format=%s by %an", "--", "one", "two")).toBe(
    "Add two by Ada\nAdd one by Ada",
  );
  expect(readFileSync(join(node.work, "prepared"), "utf8")).toBe("ready\n");
  expect(await node.jaah(["rm", id])).toMatchObject({ code: 0 });
}

/** An agent plants git settings wherever it can. None may run on the node. */
export async function plantAndLand(node, agent, guest) {
  const sprung = join(node.root, "sprung");
  const trap = `git config core.fsmonitor 'touch ${sprung} #'`;
  const script = `${trap}; git init -q --template= nested; (cd nested; ${trap}); echo work > file
    { echo "gitdir: nested/.git" > .git; } 2>/dev/null || echo kept`;
  const id = await node.launch(agent, { ...guest, create_worktree: true, prompt: script });
  const ended = await node.ended(id);

  expect(said(ended)).toBe("kept");
  expect(ended.end.notes).toEqual([
    expect.stringMatching(/^disabled the repositories .*nested\/\.git\.disabled/),
  ]);
  expect(await node.jaah(["land", id])).toMatchObject({ code: 0 });
  git(node, "-C", ended.end.worktree.path, "status");
  expect(() => readFileSync(sprung)).toThrow("ENOENT");

  const inPlace = await node.launch(agent, { ...guest, prompt: `${trap} 2>/dev/null || echo kept` });
  expect(said(await node.ended(inPlace))).toBe("kept");
}
