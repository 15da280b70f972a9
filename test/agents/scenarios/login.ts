import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { type Stage, writeFiles } from "../../support/real-agent.js";
import { delegation } from "./delegation.js";
import { fail, id, interrupt, prompt } from "./open-session.js";
import type { Found, Level, Scenario } from "./scenario.js";
import { tokensIn, usageLevel } from "./spending.js";
import { distantLimit, resetLevel } from "./spillover.js";

/** No gateway sees a login's calls, so this finds out what the agent itself reports. */
export const login: Scenario = {
  title: "runs on a login folder, reports what it can of its tokens, and meets a usage limit",
  authKind: AuthKind.LOGIN,
  proves: [
    ...["account", "usage", "cost", "usage_of_subagents", "usage_on_interrupt", "usage_on_error"],
    ...["usage_limit", "usage_on_limit", "spillover"],
  ],
  async run(stage) {
    const tokens = [await signIn(stage, "a"), await signIn(stage, "b")];
    if (stage.profile.login === undefined)
      await stage.jaah(["run", "Go", ...stage.flags("boxed"), "--account", "a", "--sandbox"], { code: 2 });
    stage.model.script(
      { act: { run: "echo $((6 * 7))nd-street" } },
      { act: { run: "true" } },
      { say: "Done." },
    );
    const flags = [...stage.flags(id), "--account", "a", "--account", "b", "--keep-open", "--detach"];
    // After a very short prompt Claude would write its title only once the turn has ended.
    await stage.jaah(["run", "Name a street", ...flags]);
    expect((await stage.event(id, "turn_end")).status).toBe("completed");

    const found: Found = {
      account: "yes",
      usage: usageLevel(stage, stage.events(id), stage.model.calls),
      cost: stage.finished(id, "usage").some(({ data }) => data.reported_cost_usd > 0) ? "yes" : "no",
      ...(worksOnLogin(stage, "subagents") && { usage_of_subagents: await subagentUsage(stage) }),
      usage_on_interrupt: levelOf(stage, await during(stage, () => interrupt(stage))),
      usage_on_error: levelOf(stage, await during(stage, () => fail(stage))),
    };
    expect(new Set(stage.model.calls.map(({ key }) => key))).toEqual(new Set([tokens[0]]));
    Object.assign(found, await meetLimit(stage, tokens));
    return found;
  },
};

function worksOnLogin({ profile }: Stage, capability: string): boolean {
  const ability = profile.abilities[capability];
  return ("login" in ability ? ability.login : ability).support !== "no";
}

/** Adds a `login` account, and gives the token with which the agent will call the model. */
export async function signIn(stage: Stage, slug: string): Promise<string> {
  const folder = join(stage.root, `login-${slug}`);
  const { files, history } = stage.kit.login;
  mkdirSync(folder);
  const token = await stage.addAccount(slug, folder);
  writeFiles(folder, files(token, stage.baseUrl));
  if (history) {
    const [shared, link] = [join(stage.root, "history"), join(folder, history)];
    for (const path of [shared, dirname(link)]) mkdirSync(path, { recursive: true });
    symlinkSync(shared, link);
  }
  return token;
}

/** The events and the model calls of something that is done to the open session. */
async function during(stage: Stage, action: () => Promise<unknown>) {
  const [eventsBefore, callsBefore] = [stage.events(id).length, stage.model.calls.length];
  await action();
  return { events: stage.events(id).slice(eventsBefore), calls: stage.model.calls.slice(callsBefore) };
}

const levelOf = (stage: Stage, { events, calls }): Level =>
  usageLevel(stage, events, calls, { turnsSuffice: true });

/** Whether the totals go beyond what the parent's own calls cost. */
async function subagentUsage(stage: Stage): Promise<Level> {
  const { steps, isChilds } = delegation(stage, "Name a street");
  stage.model.script(...steps, { say: "It ran." });
  const turn = await during(stage, async () => (await prompt(stage, "Delegate"))());
  expect(turn.calls.filter(isChilds)).toHaveLength(2);
  if (levelOf(stage, turn) === "yes") return "yes";
  const parents = stage.model.billed(turn.calls.filter((call) => !isChilds(call)));
  expect(tokensIn(turn.events).input_tokens).toBeLessThanOrEqual(parents.input_tokens);
  return "no";
}

/** Runs into a limit on the account `a`, and on to `b`. */
async function meetLimit(stage: Stage, [tokenA, tokenB]: string[]): Promise<Found> {
  // Such an agent would wait in silence for the two hours, which no test can wait out.
  if (!worksOnLogin(stage, "usage_limit")) return {};
  stage.model.script({ act: { run: "true" } }, distantLimit, { say: "I went on." });
  const { events, calls } = await during(stage, async () => {
    await prompt(stage, "Go on");
    await stage.event(id, "session_end");
  });
  expect(stage.finished(id, "session_end")[0].data).toMatchObject({ cause: "usage_limit", next: "attempt" });
  const found = {
    usage_limit: resetLevel(stage, id, tokenA),
    usage_on_limit: levelOf(stage, {
      events: events.filter(({ attempt }) => attempt === 1),
      calls: calls.filter(({ key }) => key === tokenA),
    }),
  };
  if (stage.kit.login.history === undefined) return found;
  await stage.event(id, "turn_end", ({ attempt }) => attempt === 2);
  expect(stage.model.calls.find(({ key, isTurn }) => isTurn && key === tokenB).body).toContain("42nd-street");
  return { ...found, spillover: "partial" };
}
