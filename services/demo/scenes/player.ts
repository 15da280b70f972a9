import { readFile } from "node:fs/promises";
import type { DemoStage } from "../stage/stage.js";
import { type Scene, write } from "./scene.js";
import { scenes, sceneVariable } from "./scenes.js";

/** Plays one scene in the agent's folder. */
export interface Player {
  begin(stage: DemoStage): Promise<void>;
  /** Answers any later prompt. */
  goOn(stage: DemoStage, prompt: string): Promise<void>;
}

export function playerOf(env: NodeJS.ProcessEnv): Player | undefined {
  const scene = scenes.find(({ id }) => id === env[sceneVariable]);
  if (scene === undefined) return undefined;
  const metered = createMeter(scene);
  return {
    begin: (stage) => scene.play(metered(stage)),
    goOn: (stage, prompt) => goOn(metered(stage), scene, prompt),
  };
}

async function goOn(stage: DemoStage, { prompt: task }: Scene, prompt: string): Promise<void> {
  const onto = /Rebase your work onto the commit ([0-9a-f]+)/.exec(prompt)?.[1];
  if (onto === undefined) await takeNote(stage, prompt);
  else await rebase(stage, onto);
  await stage.completeTask(task);
}

async function takeNote(stage: DemoStage, prompt: string): Promise<void> {
  const earlier = await readFile("TODO.md", "utf8").catch(() => "# To do\n");
  await write(stage, "TODO.md", `${earlier}\n${prompt.trim()}\n`);
  await stage.say("I am scripted and cannot act on your message, so I have noted it in `TODO.md`.");
}

async function rebase(stage: DemoStage, onto: string): Promise<void> {
  await stage.run('git add -A && git commit -m "Save my work"');
  if ((await stage.run(`git rebase ${onto}`)) !== 0) {
    await stage.think("Both sides added a line to the changelog, so both lines should stay.");
    const conflicted = await readFile("CHANGELOG.md", "utf8");
    await write(stage, "CHANGELOG.md", conflicted.replace(/^([<=>])\1{6}.*\n/gm, ""));
    if ((await stage.run("git add CHANGELOG.md && GIT_EDITOR=true git rebase --continue")) !== 0) {
      await stage.run("git rebase --abort");
      throw new Error("The demo is scripted, and can resolve only a conflict in the changelog.");
    }
  }
  await stage.say("My work is rebased, and ready to land.");
}

/** Dollars for a million tokens of the demo's two models, which do not exist. */
const pretendPrices: Record<Scene["model"], number> = { "demo-large": 3, "demo-small": 1 };

const contextSize = 200_000;

/** Makes a stage report usage with each message, as if a model had written it. */
function createMeter({ model, prompt }: Scene): (stage: DemoStage) => DemoStage {
  let used = 9000 + 300 * prompt.length;
  let amount = 0;
  return (stage) => ({
    ...stage,
    async say(text) {
      await stage.say(text);
      const usage = {
        model,
        input_tokens: 2400,
        cache_read_tokens: used,
        output_tokens: 600 + 8 * text.length,
      };
      amount += ((usage.input_tokens + used / 10 + usage.output_tokens * 5) * pretendPrices[model]) / 1e6;
      // A long run compacts its context.
      used = (used + usage.input_tokens + usage.output_tokens) % contextSize;
      const gauges = { used, size: contextSize, cost: { amount, currency: "USD" } };
      await stage.report({ sessionUpdate: "usage_update", ...gauges, _meta: { "jaah.ai": { usage } } });
    },
  });
}
