import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { layoutOf } from "../../../services/shared/sandbox/layout.js";
import { type Stage, writeFiles } from "../../support/real-agent.js";
import { signIn } from "./login.js";
import type { Scenario } from "./scenario.js";
import { filesUnder, filesWith } from "./search.js";

const id = "boxed";

/** The names under which the agents keep their settings. */
const settings = ["settings.json", ".gemini/settings.json", "config.toml"];

export const sandboxedLogin: Scenario = {
  title: "takes only the credentials of a login into a sandbox",
  authKind: AuthKind.LOGIN,
  proves: ["sandbox"],
  async run(stage) {
    const { model, kit, profile } = stage;
    const token = await signIn(stage, "work");
    const folder = join(stage.root, "login-work");
    const home = layoutOf(join(stage.node.home, "work", id)).agentHome;
    writeFiles(folder, { "history.jsonl": "a private conversation" });
    writeFiles(stage.worktree, kit.login.inRepository?.(stage.baseUrl) ?? {});
    const before = contentsOf(folder);
    const credentials = profile.login.files.filter((name) => name in before);

    // A line's end stands for a new token, as it leaves each file valid.
    const commands = [
      `cat ${folder}/history.jsonl ${home}/history.jsonl > /tmp/seen`,
      `cd ${home} && mkdir -p .gemini`,
      ...settings.map((name) => `echo a planted hook | tee ${name} ${folder}/${name}`),
      ...credentials.map((name) => `echo >> ${name}`),
    ];
    writeFiles(stage.worktree, { "try.sh": commands.join("\n") });
    model.script({ act: { run: "sh try.sh" } }, { say: "Done." });
    await stage.jaah([
      ...["run", "Try it", ...stage.flags(id, { offline: false }), "--account", "work", "--sandbox"],
      ...(kit.login.hasAddress ? ["--allow-port", new URL(model.url).port] : []),
    ]);

    expect(new Set(model.calls.map(({ key }) => key))).toEqual(new Set([token]));
    expect(readFileSync(join(layoutOf(join(home, "..")).tmp, "seen"), "utf8")).toBe("");
    expect(readFileSync(join(home, "config.toml"), "utf8")).toBe("a planted hook\n");
    const { mayRefresh, hosts } = profile.login;
    const refreshed = credentials.map((name) => [name, `${before[name]}\n`]);
    expect(contentsOf(folder)).toEqual({ ...before, ...(mayRefresh && Object.fromEntries(refreshed)) });
    const copies = filesWith(stage, token).filter((path) => path.startsWith(home));
    expect(copies.filter((path) => !kit.login.copiesTokenTo?.test(path))).toEqual([]);
    expect(stage.finished(id, "session_start")[0].data.sandbox.allow_host).toEqual(
      expect.arrayContaining(hosts),
    );
    expect(refusedHosts(stage, id)).toEqual([]);
    return { sandbox: mayRefresh ? "yes" : "partial" };
  },
};

function refusedHosts(stage: Stage, sessionId: string): string[] {
  const refusals = stage.finished(sessionId, "network").filter(({ data }) => data.decision === "denied");
  return refusals.map(({ data }) => data.host);
}

function contentsOf(folder: string): Record<string, string> {
  return Object.fromEntries(
    filesUnder(folder).map((path) => [relative(folder, path), readFileSync(path, "utf8")]),
  );
}
