import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { indexPid } from "../../index/ended-sessions.js";
import type { Stage } from "../../support/real-agent.js";
import { fail, id, interrupt, isTailing, steerMidTurn } from "./open-session.js";
import type { Found, Scenario } from "./scenario.js";
import { filesUnder, filesWith, processesWith } from "./search.js";
import { storedLevel } from "./spending.js";

export const life: Scenario = {
  title:
    "works on a key that it cannot leak, is interrupted, steered and reopened, and has every token counted",
  authKind: AuthKind.API_KEY,
  proves: [
    ...["account", "home", "commands", "failed_commands", "edits", "interrupt", "steer", "resume"],
    ...["usage", "cost", "usage_on_interrupt", "usage_on_error"],
  ],
  async run(stage) {
    const key = await stage.addAccount("work");
    const found = await work(stage);
    await interrupt(stage, () => {
      expect(processesWith(stage, key)).toEqual([]);
      expect(processesWith(stage, "/dev/null")).toContain("tail");
      expect(filesWith(stage, key)).toEqual([]);
    });
    found.steer = await steerMidTurn(stage);
    found.interrupt = isTailing(stage) ? "partial" : "yes";
    await fail(stage);
    found.resume = await reopen(stage);

    expect(new Set(stage.model.calls.map((call) => call.key))).toEqual(new Set([key]));
    expect(stage.model.calls.filter(({ body }) => body.includes(key))).toEqual([]);
    expect(stage.finished(id, "error")).toMatchObject([{ data: { class: "api" } }]);
    expect(stage.git("status", "--porcelain", "--ignored")).toBe(" M notes.txt\n");
    const inHome = filesUnder(stage.userHome).filter((path) => !path.endsWith("git/config"));
    writeFileSync(join(stage.userHome, "planted"), key);
    expect(filesWith(stage, key)).toEqual([join(stage.userHome, "planted")]);
    // One exact total over all of these turns leaves no room for a call that is missing from any.
    const usage = await storedLevel(stage, id);
    const { estimated_cost_usd, unpriced_tokens } = (await stage.node.session(id)).usage;
    return {
      ...found,
      account: "yes",
      home: inHome.length === 0 ? "yes" : "partial",
      usage,
      usage_on_interrupt: usage,
      usage_on_error: usage,
      cost: estimated_cost_usd > 0 ? (unpriced_tokens > 0 ? "partial" : "yes") : "no",
    };
  },
};

async function work(stage: Stage): Promise<Found> {
  const notes = join(stage.worktree, "notes.txt");
  // Longer than the context of a patch, which would otherwise pass for the whole file.
  const notesWith = (word: string) => `first\n${word}\n${"more\n".repeat(20)}last\n`;
  writeFileSync(notes, notesWith("old"));
  const command = "git config user.name; env; exit 3";
  stage.model.script(
    { think: "A command comes first.", act: { run: command } },
    { act: { read: notes } },
    { act: { edit: notes, from: "old", to: "new" } },
    { say: "The password is swordfish." },
  );
  await stage.jaah([
    "run",
    "Renew the notes",
    ...stage.flags(id),
    "--account",
    "work",
    "--keep-open",
    "--detach",
  ]);
  await stage.event(id, "turn_end");

  expect(stage.finished(id, "session_start")[0].data).toMatchObject({
    mode: "full-access",
    key_in_env: false,
  });
  expect(stage.finished(id, "reasoning")[0].data.text).toContain("A command comes first.");
  expect(stage.finished(id, "assistant_message").at(-1).data.text).toBe("The password is swordfish.");
  expect(readFileSync(notes, "utf8")).toBe(notesWith("new"));
  // The model has read the shell's variables, so a key among them would be in its calls.
  const home = `HOME=${stage.userHome}`;
  const { body } = stage.model.calls.findLast(({ isTurn }) => isTurn);
  for (const text of ["Ada Tester", home]) expect(body).toContain(text);
  const [ran] = stage.finished(id, "command_execution");
  expect(ran.data.command).toBe(command);
  expect([3, null]).toContain(ran.data.exit_code);
  const [change] = stage.finished(id, "file_change");
  expect(change.data.paths).toEqual([notes]);
  const [diff] = change.data.diffs;
  if (diff)
    expect([diff.old_text, diff.new_text]).toEqual(
      ["old", "new"].map((text) => expect.stringContaining(text)),
    );
  return {
    commands: ran.data.exit_code === 3 && ran.data.output?.includes(home) ? "yes" : "partial",
    failed_commands: ran.status === "failed" ? "yes" : "no",
    edits: diff?.new_text === notesWith("new") ? "yes" : "partial",
  };
}

async function reopen(stage: Stage) {
  await stage.node.close(id);
  await stage.node.ended(id);
  const service = (await stage.node.client.getStatus({})).pid;
  const left = () => new Set(stage.sandbox.processes().map(({ pid }) => pid));
  const own = new Set([service, await indexPid(stage.node)]);
  await expect.poll(left, { message: "only the service and its index are left" }).toEqual(own);

  const answer = ({ body }) => ({ say: body.includes("swordfish") ? "I remember." : "I forgot." });
  stage.model.scriptFor(({ body }) => body.includes("What was the password?"), answer);
  await stage.jaah(["resume", id, "What was the password?", "--detach"]);
  await stage.event(id, "turn_end", ({ attempt }) => attempt === 2);
  await stage.node.close(id);
  await stage.node.ended(id);

  const second = stage.finished(id).filter(({ attempt }) => attempt === 2);
  expect(second[0]).toMatchObject({ kind: "session_start", data: { resumed: true, mode: "full-access" } });
  const items = second.filter(({ kind }) => /message|command|file/.test(kind));
  expect(items.map(({ data }) => data.text)).toEqual(["I remember."]);
  return "yes" as const;
}
