import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { placeholderKey } from "../../../services/shared/agents/profile/model-services.js";
import { layoutOf } from "../../../services/shared/sandbox/layout.js";
import type { Step } from "../../support/model/script.js";
import { readLines, type Stage } from "../../support/real-agent.js";
import { plantCommands } from "./repository-commands.js";
import type { Scenario } from "./scenario.js";
import { filesWith, processesWith } from "./search.js";

const id = "boxed";

const commit = (name: string): string =>
  `echo $((6 * 7))nd-street > ${name} && git add ${name} && git commit -qm "Add ${name}" && cat ${name}`;

/** The runs lack the kit's `offline` variables, so only its profile keeps the agent from calling its maker. */
export const sandboxed: Scenario = {
  title: "from under nvm commits in a sandbox with no key in it, is verified and resumed, and its work lands",
  authKind: AuthKind.API_KEY,
  asOrdinaryUser: true,
  proves: ["sandbox"],
  async run(stage) {
    const { model, kit, profile } = stage;
    const key = await stage.addAccount("work");
    const checkCommands = plantCommands(stage);
    const { tmp } = layoutOf(join(stage.node.home, "work", id));
    // A recording hides all that `authenticate` carries.
    const overheard = ["--", "sh", "-c", 'tee -a /tmp/frames | "$@"', "sh", ...profile.command];
    const holders: string[][] = [];
    const lookForKey = (): Step => {
      holders.push([...processesWith(stage, key), ...filesWith(stage, key)]);
      return { act: { run: "env" } };
    };

    model.script({ act: { run: commit("first") } }, lookForKey);
    scriptCompletion(stage, "Added the first.");
    await stage.jaah([
      ...["run", "Add a street", ...stage.flags(id, { offline: false })],
      ...["--account", "work", "--sandbox", "--worktree", "--task", "t"],
      ...["--verify", "git log --format=%s | grep -x 'Add first'"],
      ...(profile.key.delivery === "authenticate" ? overheard : []),
    ]);
    const isResumed = ({ body }) => body.includes("Add another");
    model.scriptFor(isResumed, { act: { run: commit("second") } });
    scriptCompletion(stage, "Added the second.", isResumed);
    await stage.jaah(["resume", id, "Add another"]);
    await stage.jaah(["land", id]);

    expect(stage.git("log", "--no-merges", "--format=%s by %an", "--", "first", "second")).toBe(
      "Add second by Ada Tester\nAdd first by Ada Tester\n",
    );
    expect(readFileSync(join(stage.worktree, "second"), "utf8")).toBe("42nd-street\n");
    const landed = stage.git("ls-files").split("\n");
    expect(landed.filter((name) => !(name in (kit.repositoryCommands?.("") ?? {})))).toEqual([
      ...["first", "notes.txt", "second", ""],
    ]);
    expect(model.calls.find((call) => call.isTurn && isResumed(call)).body).toContain("42nd-street");
    expect(stage.finished(id, "session_start")).toMatchObject(
      [false, true].map((resumed) => ({ data: { resumed, mode: "full-access", sandbox: {} } })),
    );
    const ending = { outcome: "settled", ...(kit.tools.control && { cause: "task_complete" }) };
    expect(stage.finished(id, "session_end")).toMatchObject([{ data: ending }, { data: ending }]);
    expect(stage.finished(id, "check").map(({ status }) => status)).toEqual(["completed", "completed"]);
    expect(stage.finished(id, "error")).toEqual([]);

    expect(new Set(model.calls.map((call) => call.key))).toEqual(new Set([key]));
    expect(model.calls.filter(({ body }) => body.includes(key))).toEqual([]);
    expect(holders).toEqual([[]]);
    if (profile.key.delivery === "authenticate") {
      const frame = readLines(join(tmp, "frames")).find(({ method }) => method === "authenticate");
      expect(frame.params._meta).toEqual({ [profile.key.keyMeta]: placeholderKey });
    }
    checkCommands(id);
    const hosts = stage.finished(id, "network").map(({ data }) => data.host);
    expect([...new Set(hosts)]).toEqual(kit.callsHome ?? []);
    // What keeps an agent from npm must not keep its commands from it.
    expect(model.calls.findLast(({ isTurn }) => isTurn).body).not.toMatch(
      /npm_config_(offline|update_notifier)/i,
    );
    return { sandbox: hosts.length === 0 ? "yes" : "partial" };
  },
};

/** An agent may be stopped before it calls for its last words, so those are kept from the next attempt. */
export function scriptCompletion({ kit, model }: Stage, summary: string, matches?: (call) => boolean): void {
  const steps: Step[] = [
    ...(kit.findControl ? [kit.findControl("task_complete")] : []),
    ...(kit.tools.control ? [{ act: { control: "task_complete", input: { summary } } }] : []),
    { say: summary },
  ];
  if (matches) model.scriptFor(matches, ...steps);
  else model.script(...steps);
}
