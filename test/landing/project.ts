import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { landSession } from "../../services/cli/landing/land.js";
import { openRepository } from "../../services/cli/landing/repository.js";

/** Runs its prompt as a shell script, or rebases when it is asked to. In a task it then reports `$SUMMARY`. */
const shellAgent = {
  capabilities: { sessionCapabilities: { resume: {} } },
  "session/resume": () => ({}),
  prompt: async (a) => {
    const onto = /git rebase (\w+)/.exec(a.text)?.[1];
    const script = onto ? `git add -A; git commit -qm work; git rebase -X theirs ${onto} || true` : a.text;
    const identity = "export GIT_{AUTHOR,COMMITTER}_{NAME=agent,EMAIL=agent@example.test}";
    a.cp.execFileSync("bash", ["-c", `${identity}\n${script}`], { stdio: "pipe" });
    a.say("Done.");
    if (process.env.SUMMARY) await a.tool("task_complete", { summary: process.env.SUMMARY });
  },
};

export const firstCommit = `git init -q -b main; git config user.name Ada; git config user.email ada@example.test
  seq 20 > numbers; echo one > notes; echo .env > .gitignore; git add -A; git commit -qm "first in $PWD"`;

/** All that a landing could change, but for objects that nothing leads to. */
const stateScript = `git for-each-ref; cat .git/HEAD; git ls-files --stage
  find . -path ./.git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} \\; | sort
  find .git -maxdepth 1 -type f | sort; find .git -name '*.lock' -o -name 'tmp_*'`;

/** A new repository with one commit on main, in which runs of `node` work. */
export function project(node, script = "") {
  const top = mkdtempSync(join(node.work, "project-"));
  const [dir, home] = [join(top, "repo"), join(top, "home")];
  for (const folder of [dir, home]) mkdirSync(folder);
  const env = { PATH: node.env.PATH, HOME: home, TMPDIR: home, GIT_CONFIG_NOSYSTEM: "1" };
  const sh = (text, cwd = dir) =>
    execFileSync("bash", ["-ec", text], {
      cwd,
      env,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1e8,
    }).trimEnd();
  sh(`${firstCommit}\n${script}`);
  const agent = node.agent(shellAgent);
  const start = (prompt, launch) =>
    node.launch(agent, { worktree: dir, create_worktree: true, prompt, ...launch });

  return {
    top,
    dir,
    env,
    sh,
    agent,
    start,
    state: (cwd = dir) => sh(stateScript, cwd),
    /** Runs a script as an agent's work, and gives the ended session's id. */
    async work(prompt, launch) {
      const id = await start(prompt, launch);
      await node.ended(id);
      return id;
    },
    async resume(sessionId, prompt) {
      await node.client.resumeSession({ sessionId, prompt });
      await node.ended(sessionId);
    },
    resultOf: async (id) => (await node.session(id)).worktree.result,
    jaah: (args, options) => node.jaah(args, { cwd: dir, ...options, env: { ...env, ...options?.env } }),
    /** Lands in this process, as a console would. */
    land: async (id, { cwd = dir, ...options } = {}) =>
      landSession(node.client, await openRepository(cwd, env), id, options),
  };
}

/** Names and contents that tools are known to mangle. */
export const awkwardWork = String.raw`
  echo a > 'with space'; echo b > $'new\nline'; echo c > ./-dash; echo d > $'latin\xe9'; printf 'crlf\r\nno end' > 'é.txt'
  printf '\0\377\1binary' > blob.bin; printf 'caf\xe9\n' > latin1.txt; ln -s numbers link
  git mv numbers 'renamed numbers'; git commit -qm rename; chmod +x notes; mkdir -p deep/er; : > deep/er/empty`;
