import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { canDo, cannotRun, useNodes, withRepository } from "./rig.js";

const newNode = useNodes();

describe.skipIf(cannotRun)("a sandbox's files", () => {
  test("each flag gives its folder as it says, and the start tells what is in force", async () => {
    const node = await newNode();
    node.sh(
      "mkdir ~/added ~/read ~/written ~/real; ln -s real ~/linked; touch f ~/{added,read,written,real}/f",
    );
    const [added, read, written, linked] = ["added", "read", "written", "linked"].map((name) =>
      join(node.userHome, name),
    );
    const flags = { additional_dirs: [added], allow_read: [read, linked], allow_write: [written] };
    const script = `${canDo}; for d in $PWD $ROOT/user/{added,read,written,linked}; do
      echo \${d##*/} $(can reads cat $d/f) $(can writes touch $d/g); done; ls -A`;

    const plain = await node.inside(script, flags);
    expect(plain.said).toBe(
      "work reads writes\nadded reads writes\nread reads\nwritten reads writes\nlinked reads\nf\ng",
    );
    const readOnly = await node.inside(script, { ...flags, read_only: true });
    expect(readOnly.said).toBe(
      "work reads\nadded reads\nread reads\nwritten reads writes\nlinked reads\nf\ng",
    );
    expect(readOnly.of("session_start")[0].data.sandbox).toMatchObject({
      read_only: true,
      readable: [node.work, added, read, join(node.userHome, "real")],
      writable: [join(node.root, "agents"), written],
    });
  });

  test("HOME and /tmp are the session's own, shared with its checks, and last over a resume", async () => {
    const node = await newNode("one user", { config: 'pass_env = ["TOKEN"]\n' });
    node.sh(`git config --global user.name 'Ada "A" L'; git config --global credential.helper store`);
    const agent = node.agent();
    const launch = {
      setup: ["echo set > /tmp/up"],
      verify: ["grep -x cached ~/.cache/f"],
      pass_env: ["NAMED"],
    };
    const script =
      'cat /tmp/up; mkdir ~/.cache; echo cached > ~/.cache/f; git config -l; echo "$TOKEN,$NAMED"';
    const id = await node.launch(
      agent,
      { ...launch, prompt: script, sandbox: true, allow_write: [join(node.root, "agents")] },
      { passedEnv: { TOKEN: "always", NAMED: "named" } },
    );
    const first = await node.outcomeOf(id);
    expect([first.said, first.end.verified]).toEqual(['set\nuser.name=Ada "A" L\n,named', true]);
    expect((await node.again(id, "cat ~/.cache/f /tmp/up")).said).toBe("cached\nset");
    node.sh("echo widened > ~/more");
    const widened = await node.jaah([
      "resume",
      id,
      "cat $ROOT/user/more",
      "--allow-read",
      "../user/more",
      "--env",
      `ROOT=${node.root}`,
      "--format",
      "quiet",
    ]);
    expect(widened.stdout).toBe("widened\n");
    expect((await node.jaah(["resume", id, "--allow-host", "*"])).code).toBe(2);
    node.sh("rm ~/more");
    const { stdout } = await node.jaah(["resume", id, "true", "--on-denied", "ask", "--allow-port", "5432"]);
    expect(stdout).toContain("user/more is no longer there");
    expect((await node.jaah(["show", id])).stdout).toMatch(
      /Sandbox +writes its folders.*ports 5432\s+asks about other hosts/s,
    );
    expect((await node.inside("cat ~/.cache/f /tmp/up 2>/dev/null")).said).toBe("nothing");
  });

  test("programs under the user's home work with no flag, and the credentials beside them are hidden", async () => {
    const node = await newNode();
    const nvm = join(node.userHome, ".nvm/versions/node/v20");
    node.sh(`program() { mkdir -p "\${1%/*}"; printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }
      file() { mkdir -p "\${1%/*}"; echo "$2" > "$1"; }
      cd; mkdir -p ${nvm}/bin .local/bin
      program ${nvm}/lib/node_modules/tool/cli 'cat ${nvm}/lib/node_modules/dependency/index'
      file ${nvm}/lib/node_modules/dependency/index nvm; ln -s ../lib/node_modules/tool/cli ${nvm}/bin/tool
      program .cargo/bin/rustc 'cat $RUSTUP_HOME/settings.toml'; file .rustup/settings.toml rustup
      program .pyenv/shims/py 'cat $PYENV_ROOT/version'; file .pyenv/version pyenv
      program .local/share/pipx/venvs/black/bin/black "cat $PWD/.local/share/pipx/venvs/black/pyvenv.cfg"
      file .local/share/pipx/venvs/black/pyvenv.cfg pipx; ln -s $PWD/.local/share/pipx/venvs/black/bin/black .local/bin
      program project/bin/own 'echo own'
      for f in ${nvm}/etc/npmrc ${nvm}/lib/node_modules/npm/npmrc .cargo/credentials.toml .local/share/app/auth.json \\
        .pyenv/.netrc project/notes project/bin/.env ./.npmrc .ssh/id; do file $f SECRET; done
      ln -s ~/.ssh/id .local/bin/id; mkdir $ROOT/work/node_modules; ln -s ~/.ssh $ROOT/work/node_modules/.bin`);
    const folders = [
      `${nvm}/bin`,
      ...[".cargo/bin", ".pyenv/shims", ".local/bin", "project/bin", ""].map((name) =>
        join(node.userHome, name),
      ),
    ];
    const PATH = [...folders, join(node.work, "node_modules/.bin"), "/usr/bin:/bin"].join(":");

    const { said } = await node.inside(
      "tool; rustc; py; black; own; grep -Rls SECRET $ROOT/user $ROOT/work",
      { env: { PATH } },
    );
    expect(said).toBe("nvm\nrustup\npyenv\npipx\nown");
  });

  test("links that an agent leaves lead neither the host nor the next sandbox outside", async () => {
    const config =
      '[agents.own]\nfiles = { "deep/settings" = "new", "plain" = "new" }\nenv = { OWN = "{home}" }\n';
    const node = await newNode("one user", { config });
    node.sh("mkdir sub ~/private; echo mine | tee ~/private/settings > ~/private/plain");
    const plant =
      "cd $OWN; rm -r deep plain; ln -s $ROOT/user/private deep; ln -s $ROOT/user/private/plain plain";
    const first = await node.inside(plant, { provider: "own", allow_write: [join(node.work, "sub")] });
    const swap = "cat $OWN/deep/settings $OWN/plain; rmdir sub; ln -s $ROOT/user/private sub";
    expect((await node.again(first.id, swap)).said).toBe("newnew");
    expect(node.sh("cat ~/private/*")).toBe("mine\nmine");

    await expect(node.again(first.id, "cat sub/*")).rejects.toThrow(
      "sub is a link that the agent could change",
    );
  });

  test("without a worktree, git reads and cannot write, and the start says how to commit", async () => {
    const node = await newNode();
    node.sh(`${withRepository}; git init -q nested; git init -q --bare store; git worktree add -q ~/linked`);
    const script = `${canDo}; git log --format=%s; echo x >> a; git status --short a
      can commit git commit -qam x; can hook touch .git/hooks/x; can move mv .git g
      can nested touch nested/.git/x; can bare touch store/x`;
    const { said, of, end } = await node.inside(script);
    expect([said, end.notes]).toEqual(["first\n M a", []]);
    expect(of("session_start")[0].data.sandbox.notes).toEqual([
      expect.stringContaining("--worktree allows commits"),
    ]);
    expect((await node.inside(script, { worktree: join(node.userHome, "linked") })).said).toBe("first\n M a");

    node.sh(`mkdir ~/stranger; echo "gitdir: $PWD/.git/worktrees/linked" > ~/stranger/.git`);
    expect(
      (await node.inside("ls $ROOT/work/.git", { worktree: join(node.userHome, "stranger") })).said,
    ).toContain("No such file");
  });

  test("a program that an agent plants on its caller's PATH is never the service's, and the start warns of it", async () => {
    const node = await newNode();
    node.sh(`${withRepository}; mkdir -p venv/bin kept; touch kept/f`);
    node.env.PATH = `${node.work}/venv/bin:${node.env.PATH}`;
    await node.stop();
    await node.start();
    const plant = `for p in find git rm sh cat; do
      printf '#!/bin/sh\\n: > %s/user/sprung\\n' $ROOT > venv/bin/new-$p; done; touch kept/f
      cd venv/bin; /bin/chmod +x *; for p in new-*; do /bin/mv $p \${p#new-}; done`;
    const { id, of, said } = await node.inside(plant, {
      allow_read: [join(node.work, "kept")],
      mcp_servers: [{ name: "mine", command: "node", args: [node.userHome] }],
    });
    expect(said).toContain("kept/f': Read-only file system");
    expect(of("session_start")[0].data.sandbox.notes).toContainEqual(
      expect.stringContaining("which is on your PATH"),
    );

    expect(of("session_start")[0].data.sandbox.notes.at(-1)).toMatch(/MCP server mine names .*--allow-read/);

    expect((await node.client.removeSession({ sessionId: id })).removed).toBe(true);
    const later = await node.inside("true", { create_worktree: true });
    expect(later.end.worktree.unsaved).toEqual([]);
    expect(existsSync(join(node.userHome, "sprung"))).toBe(false);
  });

  test("no check runs in a sandbox whose read-only repository has been moved", async () => {
    const node = await newNode();
    node.sh("git init -q lib/one; git init -q ~/one");
    const { end } = await node.inside("mv lib moved; ln -s $ROOT/user lib", {
      verify: ["ls lib/one/.git > seen"],
      verify_tries: 1,
    });
    expect(end.message).toMatch(/lib\/one\/.git has been moved or replaced/);
    expect(existsSync(join(node.work, "seen"))).toBe(false);
  });
});

describe.skipIf(cannotRun)("a sandbox that cannot be had", () => {
  test("a bad path, port or setting is refused before anything is stored", async () => {
    const node = await newNode();
    node.sh("ln -s ~ out");
    const cases = [
      [["--allow-read", "/no/such"], "allow_read: /no/such does not exist"],
      [["--allow-read", "/"], "/ cannot be brought"],
      [["--allow-write", "/proc/sys"], "/proc/sys cannot be brought"],
      [["--allow-read", join(node.home, "accounts")], "is the runtime's own"],
      [["--cwd", node.userHome], "holds your home"],
      [["--allow-write", node.installed], "holds the runtime itself"],
      [["--allow-read", "out"], `if you mean ${node.userHome}, name that`],
      [["--allow-port", "80"], "80 is no port from 1024"],
      [["--allow-host", "https://example.com/x"], "allow_host: "],
    ];
    for (const [flags, words] of cases) {
      const { code, stderr } = await node.jaah(["run", "go", "--agent", "demo", "--sandbox", ...flags]);
      expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
    }
    await expect(node.launch(node.agent(), { allow_host: ["npm"] })).rejects.toThrow(
      "allow_host: has no effect without a sandbox",
    );
    await expect(node.startInside("go", { record_path: join(node.work, "wire") })).rejects.toThrow(
      "record outside its folders",
    );
    expect(node.sh("ls $JAAH_HOME/sessions")).toBe("");
  });

  test("with no bwrap, or none that may make a namespace, nothing runs and the error and doctor give the fix", async () => {
    const node = await newNode("root", { config: "[sandbox]\nrequired = true\n" });
    node.sh("mkdir ~/bare; ln -s /usr/bin/{sh,basename,find,git} ~/bare; cp /usr/bin/bwrap .");
    const env = { PATH: `${node.work}:${join(node.userHome, "bare")}` };
    const missing = await node.jaah(["run", "go", "--agent", "demo"], { env });
    expect([missing.code, missing.stderr]).toEqual([
      1,
      expect.stringMatching(/apt install bubblewrap.*SANDBOX_UNAVAILABLE/),
    ]);

    const noNamespaces = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"';
    const wrapper = ["unshare", "--user", "--map-root-user", "sh", "-c", noNamespaces, "sh"];
    const closed = await newNode("root", { wrapper });
    await expect(closed.startInside("touch ran")).rejects.toThrow(/bwrap: .*sysctl user.max_user_namespaces/);
    const { stdout } = await closed.spawn("jaah", ["doctor"], {}).done;
    expect(stdout).toMatch(/! sandbox .*max_user_namespaces/);
  });

  test("a host whose bwrap has broken since the start runs no set-up and no agent", async () => {
    const node = await newNode();
    node.sh(
      `mkdir ~/bin; printf '#!/bin/sh\\ntest "$1" != --args || { echo "bwrap: broken" >&2; exit 1; }\\nexec /usr/bin/bwrap "$@"' > ~/bin/bwrap; chmod +x ~/bin/bwrap`,
    );
    node.env.PATH = `${node.userHome}/bin:${node.env.PATH}`;
    for (const launch of [{}, { setup: ["touch ran"] }])
      expect((await node.inside("touch ran", launch)).end.message).toMatch(
        /could not be made \(bwrap: broken\)/,
      );
    expect(node.sh("ls")).toBe("");
  });

  test("[sandbox] makes it the rule, adds its lists, and refuses to resume a session that had none", async () => {
    const node = await newNode();
    const before = await node.outcomeOf(await node.launch(node.agent(), { prompt: "true" }));
    await node.stop();
    const table =
      '[sandbox]\nrequired = true\nread_only = true\nallow_write = ["../agents"]\nallow_port = [5432]';
    node.sh(`echo '${table}' > $JAAH_HOME/config.toml`);
    await node.start();

    const { said, of } = await node.outcomeOf(
      await node.launch(node.agent(), { prompt: "touch f", sandbox: false, allow_port: [6379] }),
    );
    expect(said).toContain("Read-only file system");
    expect(of("session_start")[0].data.sandbox.allow_port).toEqual([5432, 6379]);
    await expect(node.again(before.id, "true")).rejects.toThrow("now requires a sandbox");
    expect(readFileSync(node.pathOf(before.id), "utf8")).toContain('"sandbox":null');
  });
});
