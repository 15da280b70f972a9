import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { kill, until } from "../support/processes.js";
import { canDo, cannotRun, deployments, useNodes, withRepository } from "./rig.js";

const newNode = useNodes();
const inWorktree = { create_worktree: true, session_id: "s" };
const treeOf = (node) => join(node.home, "work/s/tree");

async function jaah(node, ...args) {
  const { code, stdout, stderr } = await node.jaah(args, { env: node.operatorEnv });
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Each trap that springs leaves a file: outside the sandbox in `sprung`, and inside in the agent's git folder. */
const traps = `spring() { echo "touch $ROOT/user/sprung/$1 $(git rev-parse --absolute-git-dir)/sprung-$1"; }
  arm() {
    git config core.fsmonitor "$(spring fsmonitor) #"
    git config filter.x.clean "$(spring clean); cat"; git config filter.x.smudge "$(spring smudge); cat"
    git config diff.x.textconv "$(spring textconv); cat"; git config merge.x.driver "$(spring merge)"
    hooks=$(git rev-parse --absolute-git-dir)/hooks; mkdir -p $hooks
    for h in post-index-change reference-transaction post-checkout post-merge pre-auto-gc; do
      printf '#!/bin/sh\\n%s\\n' "$(spring $h)" > $hooks/$h; chmod +x $hooks/$h
    done
  }
  nest() { git init -q "$1"; (cd "$1"; echo x > f; git add f; git -c user.name=x -c user.email=x@x commit -qm x); }`;

describe.skipIf(cannotRun).each(deployments)("%s", (deployment) => {
  test("an agent commits, branches and rebases in a git folder of its own, and its work is landed", async () => {
    const node = await newNode(deployment);
    node.sh(`${withRepository}; git remote add origin https://me:token@example.com/r; git config http.extraHeader token
      git branch start; echo later > b; git add b; git commit -qm second`);
    const before = node.sh("cat .git/config; git rev-parse main");
    const script = `${canDo}
      git switch -qc topic; echo one > one; git add .; git commit -qm one; git rebase -q main; git log --format='%an %s'
      git branch -qD main; git remote get-url origin; git config -l | grep -c token
      can change-objects touch $ROOT/work/.git/objects/x; can see-refs ls $ROOT/work/.git/refs
      can see-the-checkout ls $ROOT/work/a; can repoint "echo x > .git"; echo two > two`;
    const { said, end } = await node.inside(script, {
      ...inWorktree,
      base: "start",
      verify: ["git log -1 && test -f two"],
    });

    expect(said).toBe("Ada one\nAda second\nAda first\nhttps://example.com/r\n0");
    expect(end).toMatchObject({
      verified: true,
      notes: [],
      worktree: { branch: "jaah/s", uncommitted: true, unsaved: [] },
    });
    expect(node.sh("cat .git/config; git rev-parse main")).toBe(before);
    expect(node.sh("git log -1 --format=%s jaah/s; git branch --list topic; git fsck --no-dangling")).toBe(
      "one",
    );
    expect(node.sh(`git -C ${treeOf(node)} status --short`)).toBe("?? two");

    const resumed = await node.again("s", "git add two; git commit -qm two; git branch --show-current");
    expect([resumed.said, resumed.end.worktree.uncommitted]).toEqual(["topic", false]);
    await jaah(node, "land", "s");
    expect(node.sh("cat one two")).toBe("one\ntwo");
  });

  test("nothing that an agent plants runs at a save, diff, land, rm, prune or git status, also after a kill", async () => {
    const node = await newNode(deployment);
    node.sh(`${withRepository}; mkdir ~/sprung ~/private; echo SECRET > ~/private/key`);
    const script = `${traps}
      nest added; nest $'odd \\n\\xff'; nest shut/in; nest added/.git/deep; nest added$(printf "/.git%.0s" {1..20})/low; mkdir added/.git.disabled; nest added/.git.disabled/early; nest bare; mv bare/.git/* bare; rmdir bare/.git
      echo '* filter=x diff=x merge=x' > .gitattributes; ln -s $ROOT/user/private out; ln -s $ROOT/user/private/key link
      git add added shut/in .gitattributes out link 2>/dev/null; git commit -qm traps; echo more >> a
      git -C bare config core.worktree ..
      for folder in added odd* shut/in added/.git/deep added/.git.disabled/early bare .; do (cd "$folder"; arm); done
      touch added/f; chmod 111 shut; chmod 555 added; touch $ROOT/agents/armed; sleep 1000`;
    await node.startInside(script, inWorktree);
    await until(() => existsSync(join(node.root, "agents/armed")));
    const live = await jaah(node, "diff", "s");
    kill((await node.session("s")).host_pid);
    const { end } = await node.ended("s");

    expect(end.notes[0]).toMatch(/^disabled the repositories that the run made.*added\/.git.disabled/s);
    expect(node.sh("git log -1 --format=%s jaah/s")).toBe("traps");
    node.sh(
      `cd ${treeOf(node)}; for folder in . added odd* shut/in added/.git.disabled{/early,~,~/deep} bare; do git -C "$folder" status; done
      test "$(find . -name .git)" = ./.git`,
    );
    const diff = await jaah(node, "diff", "s");
    expect(diff).toContain("+more");
    expect(live + diff).not.toContain("SECRET");
    await jaah(node, "land", "s", "--force");
    expect(
      node
        .sh("ls $JAAH_HOME/work/s/sandbox/git")
        .split("\n")
        .filter((name) => name.startsWith("sprung")),
    ).toEqual([]);
    await jaah(node, "rm", "s", "--worktree-only");
    await jaah(node, "prune", "--older-than", "0s");
    expect(existsSync(join(node.home, "work/s"))).toBe(false);
    expect(node.sh("git status --short; ls ~/sprung; cat ~/private/key")).toBe("SECRET");
  });
});

describe.skipIf(cannotRun)("git in a sandbox", () => {
  test("the traps do spring where nothing disables them", async () => {
    const node = await newNode();
    node.sh(
      `${withRepository}; mkdir ~/sprung; ${traps}\nnest added; git add added 2>/dev/null; (cd added; arm); git status`,
    );
    expect(node.sh("ls ~/sprung")).toContain("fsmonitor");
  });

  test("a .git that is unlinked from another mount namespace is disabled, and the worktree's own put back", async () => {
    const node = await newNode();
    node.sh(
      `mkdir -p sub bare/{objects,refs}; touch sub/f bare/{HEAD,objects/f,refs/f}; ${withRepository}; mkdir ~/sprung`,
    );
    const [pivotRoot, umount] = process.arch === "x64" ? [155, 166] : [41, 39];
    const unlinking = `open(D, "<&5"); system("mount -t tmpfs none /tmp") and die; chdir "/tmp"; my $here = ".";
      syscall(${pivotRoot}, $here, $here) and die; syscall(${umount}, $here, 2) and die; chdir D; rename "bare", "sub/.git" or die; unlink ".git" or die "$!"`;
    const script = `${traps}
      exec 5<.; unshare -Urm perl -e '${unlinking}'; git init -q; arm; test -d .git && echo replaced`;
    const { said, end } = await node.inside(script, inWorktree);

    expect(said).toBe("replaced");
    expect(end.notes).toEqual([
      expect.stringMatching(/tree\/.git.disabled, .*sub\/.git.disabled$/),
      expect.stringMatching(/moved or replaced.*tree\/.git/),
    ]);
    expect(node.sh(`cd ${treeOf(node)}; git branch --show-current; git status >/dev/null; ls ~/sprung`)).toBe(
      "jaah/s",
    );
  });

  test("a commit that git would refuse stays inside, and so does the worktree", async () => {
    const node = await newNode();
    node.sh(withRepository);
    const script = `bad=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:a) | git mktree)
      git reset -q --soft $(git commit-tree -p $(git commit-tree -p HEAD -m bad $bad) -m good HEAD^{tree}); echo $bad`;
    const { said, end } = await node.inside(script, inWorktree);
    expect(end.worktree).toMatchObject({
      result: null,
      unsaved: [expect.stringMatching(/could not be taken out.*hasDotgit/s)],
    });
    expect(node.sh(`git cat-file -t ${said} 2>&1 || git log --format=%s jaah/s`)).toMatch(/\nfirst$/);
    expect((await node.client.removeSession({ sessionId: "s" })).removed).toBe(false);
  });

  test("a stash or a branch that would go with the worktree is reported, and keeps it", async () => {
    const node = await newNode();
    node.sh(withRepository);
    const script = `echo x >> a; git commit -qam x; git branch side; git reset -q --hard HEAD~1; git branch copy main
      git worktree add -q --detach /tmp/other; cd /tmp/other; echo y >> a; git commit -qam y; echo z >> a; git stash -q`;
    const { end } = await node.inside(script, inWorktree);
    expect(end.worktree.unsaved).toEqual([
      expect.stringContaining("the branch side"),
      expect.stringContaining("another worktree"),
      expect.stringContaining("the stash"),
    ]);
    expect((await node.client.removeSession({ sessionId: "s" })).removed).toBe(false);
  });

  test("a person's commit in the worktree reaches the agent, and a removed worktree comes back without a link being followed", async () => {
    const node = await newNode();
    node.sh(`mkdir conf ~/victim; echo conf/env > .gitignore; echo conf/env > .worktreeinclude; touch conf/kept
      ${withRepository}; echo copied > conf/env`);
    await node.inside("cat conf/env > seen; git add seen; git commit -qm agent", inWorktree);
    node.sh(`cd ${treeOf(node)}; echo mine > mine; git add mine; git commit -qm person`);
    const second = await node.again(
      "s",
      "git log --format=%s; git status --short; rm -r conf a; ln -s $ROOT/user/victim conf",
    );
    expect(second.said).toBe("person\nagent\nfirst");

    await jaah(node, "rm", "s", "--worktree-only");
    const third = await node.again("s", "git log -1 --format=%s; cat seen; ls; readlink conf");
    expect(third.said).toBe(`person\ncopied\nconf\nmine\nseen\n${node.userHome}/victim`);
    expect(third.end.worktree.result).toBe(second.end.worktree.result);
    expect(node.sh("ls ~/victim")).toBe("");
  });

  test("after a conflict the agent rebases onto a later commit of the repository, and its work lands", async () => {
    const node = await newNode();
    node.sh(withRepository);
    await node.inside("echo agent > a; git commit -qam agent", inWorktree);
    const onto = node.sh("echo person > a; git commit -qam person; git rev-parse HEAD");
    expect((await node.jaah(["land", "s"])).code).not.toBe(0);
    const { end } = await node.again("s", `\nrun: git rebase -X theirs ${onto}; exit`, {
      onto: { commit: onto },
    });
    expect(end.worktree.base).toBe(onto);
    await jaah(node, "land", "s");
    expect(node.sh("cat a")).toBe("agent");
  });

  test("a branch that a person moves during the run, and Git LFS content that stays inside, are reported", async () => {
    const node = await newNode();
    node.sh(`echo '*.big filter=lfs' > .gitattributes; ${withRepository}; git config filter.lfs.clean cat`);
    await node.startInside(
      "echo x > new.big; git add .; git commit -qm big; touch $ROOT/agents/done; sleep 1000",
      inWorktree,
    );
    await until(() => existsSync(join(node.root, "agents/done")));
    const moved = node.sh(
      "moved=$(git commit-tree -p HEAD -m person HEAD^{tree}); git update-ref refs/heads/jaah/s $moved; echo $moved",
    );
    kill((await node.session("s")).host_pid);
    expect((await node.ended("s")).end.worktree).toMatchObject({
      notes: [expect.stringContaining(`had been moved to ${moved}`)],
      unsaved: [expect.stringContaining("Git LFS content of new.big")],
    });
  });

  test("a run without a sandbox is not taken for one by a folder that it makes", async () => {
    const node = await newNode();
    node.sh(withRepository);
    const { end } = await node.outcomeOf(
      await node.launch(node.agent(), { ...inWorktree, prompt: "mkdir ../sandbox; touch new" }),
    );
    expect(end.worktree).toMatchObject({ changed_paths: ["new"], unsaved: [] });
  });

  test("history that the repository has is not checked again, and files outlast a git folder that the agent breaks", async () => {
    const node = await newNode();
    node.sh(`${withRepository}
      who='A <a@a> 1 +051800'; printf 'tree %s\\nparent %s\\nauthor %s\\ncommitter %s\\n\\nold\\n' $(git rev-parse HEAD^{tree} HEAD) "$who" "$who" |
      git hash-object -t commit -w --literally --stdin | xargs git branch old`);
    const merged = await node.inside(
      "touch x; git add x; git commit -qm x; git merge -q --no-edit old",
      inWorktree,
    );
    expect(merged.end.worktree).toMatchObject({ changed_paths: ["x"], unsaved: [] });

    const { end } = await node.again("s", "touch y; rm -rf $(git rev-parse --git-dir)/*");
    expect(end.worktree).toMatchObject({
      head: merged.end.worktree.head,
      changed_paths: ["x", "y"],
      notes: [expect.stringContaining("broke its git folder")],
    });
    expect((await node.again("s", "git status --short")).said).toBe("?? y");
  });

  test("commits outlast a worktree that is deleted under the agent", async () => {
    const node = await newNode();
    node.sh(withRepository);
    await node.startInside(
      "echo x >> a; git commit -qam kept; touch $ROOT/agents/done; sleep 1000",
      inWorktree,
    );
    await until(() => existsSync(join(node.root, "agents/done")));
    node.sh(`rm -rf ${treeOf(node)}`);
    kill((await node.session("s")).host_pid);
    await node.ended("s");
    expect(node.sh("git log -1 --format=%s refs/jaah/s/result")).toBe("kept");
  });

  test("a submodule comes only from the checkout, and its git is read-only", async () => {
    const node = await newNode();
    node.sh(`${withRepository}; ${traps}\nnest ~/lib; git config --global protocol.file.allow always
      git submodule -q add ~/lib lib; git submodule -q add ~/lib far; git commit -qm modules; git submodule -q deinit far
      git -C lib remote set-url origin https://me:token@example.com/lib`);
    const script = `${canDo}; cat lib/f; ls far; git -C lib log --format=%s; git -C lib remote get-url origin; git status --short
      can configure git -C lib config a.b c; can repoint "echo x > lib/.git"; echo y >> lib/f`;
    const { said, end } = await node.inside(script, inWorktree);
    expect(said).toBe("x\nx\nhttps://example.com/lib");
    expect(end.worktree).toMatchObject({
      unsaved: ["the submodule lib has uncommitted changes"],
      notes: [
        expect.stringMatching(/far could not be filled: with a sandbox it comes only from your checkout/),
      ],
    });
  });
});
