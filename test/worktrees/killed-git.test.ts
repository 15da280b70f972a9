// What a git leaves when it is killed in the middle of a write, and what the next try makes of it.
import { existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { outputOf } from "../../services/control/run-user/programs.js";
import {
  createWorktree,
  discardWorktree,
  recreateWorktree,
} from "../../services/control/worktrees/create.js";
import { removeRefs } from "../../services/control/worktrees/removal.js";
import { repositoryAt } from "../../services/control/worktrees/site.js";
import { isRunning, until } from "../support/processes.js";
import { scratchRepository } from "./repositories.js";

const branchLock = ".git/refs/heads/jaah/s.lock";
const forget = "git worktree remove --force ~/state/work/s/tree";

test.each([
  ["before the branch was made", `${forget}; mv .git/refs/heads/jaah/s ${branchLock}`],
  ["in the middle of git's record of the worktree", ": > .git/worktrees/tree/commondir"],
  ["at the end of the checkout", `touch ${branchLock}`],
])("a start whose git was killed %s is made again", async (_, leftovers) => {
  const { plan, worktree, sh } = scratchRepository(
    "mkdir ~/real; ln -s real ~/state; git worktree add -q ~/mine",
  );
  await createWorktree(await plan());
  sh(leftovers);
  const { agent } = await worktree();
  expect(agent("git commit -q --allow-empty -m work; git branch --show-current")).toBe("jaah/s");
  expect(sh("ls .git/worktrees; find .git -name '*.lock'")).toBe("mine\ntree");
});

test("a resume whose git was killed before it had made the branch anew gets that branch", async () => {
  const { worktree, sh } = scratchRepository();
  const { site, agent, save } = await worktree();
  const saved = await save();
  sh(`${forget}; mv .git/refs/heads/jaah/s ${branchLock}`);
  await recreateWorktree(site, repositoryAt(site.user, site.gitDir), { ...saved, branch: "" });
  expect(agent("git branch --show-current")).toBe("jaah/s");
});

test("a branch that is checked out elsewhere stays when the refs go", async () => {
  const { worktree, sh } = scratchRepository();
  const { site } = await worktree();
  sh(`${forget}; git switch -q jaah/s`);
  await removeRefs(site, repositoryAt(site.user, site.gitDir));
  expect(sh("git for-each-ref --format='%(refname)'")).toBe("refs/heads/jaah/s\nrefs/heads/main");
});

test.each([
  ["meets a lock of the whole repository", "touch ~/repo/.git/packed-refs.lock", "packed-refs.lock"],
  ["is killed", "kill -KILL $$", "Killed"],
])("if the branch's deletion %s, the discard says so and can be repeated", async (_, trouble, error) => {
  const { plan, sh, root } = scratchRepository("mkdir ~/bin");
  const planned = await plan();
  await createWorktree(planned);
  const wrapper = `#!/bin/sh\ncase " $* " in *" --delete "*) ${trouble};; esac\nexec ${sh("command -v git")} "$@"\n`;
  writeFileSync(`${root}/bin/git`, wrapper, { mode: 0o755 });
  const user = planned.site.user.withEnvironment({ HOME: root, PATH: `${root}/bin:${process.env.PATH}` });
  await expect(discardWorktree({ ...planned.site, user })).rejects.toThrow(error);
  sh("rm -f .git/packed-refs.lock");
  await discardWorktree(planned.site);
  expect(sh("git for-each-ref --format='%(refname)'; ls ~/state/work")).toBe("refs/heads/main");
});

test("a child of a stopped program has time to remove its lock, though the program ends at once", async () => {
  const { plan, root } = scratchRepository();
  const { user } = (await plan()).site;
  const lock = `${root}/lock`;
  const child = `trap 'sleep 0.2; rm ${lock}' TERM; touch ${lock}; echo $$; while :; do sleep 0.05; done`;
  const output = outputOf(user, ["sh", "-c", 'sh -c "$0" 2>/dev/null; exit', child]);
  const pid = Number((await output.next()).value);
  await output.return();
  await until(() => !isRunning(pid));
  expect(existsSync(lock)).toBe(false);
});
