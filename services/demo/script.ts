import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkedFolder, withScratchFolder } from "./scratch.js";
import type { DemoStage } from "./stage/stage.js";

const broken = `export function sum(numbers) {
  let total = 0;
  for (let i = 1; i < numbers.length; i++) total += numbers[i];
  return total;
}
`;

const withLoop = broken.replace("i = 1", "i = 0");

const withReduce = `export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
`;

const test = `import { sum } from "./sum.mjs";

const total = sum([1, 2, 3]);
console.log(total === 6 ? "ok: sum([1, 2, 3]) is 6" : \`not ok: sum([1, 2, 3]) is \${total}, expected 6\`);
process.exitCode = total === 6 ? 0 : 1;
`;

/** It asks for more than the test does, as a project's whole suite would. */
const check = `import { sum } from "./sum.mjs";

try {
  const total = sum();
  console.log(\`\${total === 0 ? "ok" : "not ok"}: sum() is \${total}\`);
  process.exitCode = total === 0 ? 0 : 1;
} catch (error) {
  console.log(\`not ok: sum() throws a \${error.name}\`);
  process.exitCode = 1;
}
`;

/** The run's PATH may have no Node. */
const checkScript = `exec '${process.execPath.replaceAll("'", "'\\''")}' "$JAAH_DEMO/check.mjs"\n`;

const lastWords = "To see the real agents that you can run, try: jaah providers";

const steps = ["Run the test", "Fix what it finds and run it again"];

export function fixTheTest(stage: DemoStage): Promise<void> {
  return withScratchFolder(async (folder) => {
    await writeFile(join(folder, "sum.mjs"), broken);
    await writeFile(join(folder, "test.mjs"), test);
    await writeFile(join(folder, "check.mjs"), check);
    await writeFile(join(folder, "check.sh"), checkScript);

    await stage.say(
      "I am the demo agent: scripted, with no model and no key. My commands and edits are real, in a scratch folder of my own.",
    );
    await stage.plan(steps, 0);
    await stage.runNode(folder, "test.mjs");
    await stage.think("The total lacks the first number, so the loop must start too late.");

    const choice = await stage.ask({
      message: "The loop in sum.mjs skips the first number.",
      question: "How should I fix it?",
      options: { loop: "Start the loop at 0", reduce: "Rewrite it with reduce" },
    });
    if (choice === undefined) await stage.say("Nobody chose, so I will make the smaller change.");
    await stage.edit(join(folder, "sum.mjs"), choice === "reduce" ? withReduce : withLoop);
    if ((await stage.runNode(folder, "test.mjs")) !== 0)
      throw new Error("the test still fails after the fix");

    await stage.plan(steps, steps.length);
    await stage.say(
      `The test passes now. ${checkedFolder ? "Jaah does not take my word for it, and runs the checks." : lastWords}`,
    );
    await stage.completeTask("Fixed an off-by-one in sum.mjs.");
  });
}

export async function mendFailedCheck(stage: DemoStage): Promise<void> {
  if (checkedFolder === undefined) {
    await stage.say("That check is yours, and I am scripted: I cannot mend what it finds.");
    return stage.failTask("The demo cannot mend a check of yours.");
  }
  const path = join(checkedFolder, "sum.mjs");
  await stage.think("The check calls sum with no list, which my test never did.");
  await stage.edit(path, (await readFile(path, "utf8")).replace("(numbers)", "(numbers = [])"));
  await stage.say(`That is mended too. ${lastWords}`);
  await stage.completeTask("Fixed an off-by-one in sum.mjs, and the sum of nothing.");
}

export async function answerLaterPrompt(stage: DemoStage): Promise<void> {
  await stage.say(
    'Your message arrived, but I am scripted and cannot act on it. Say "again" to replay the demo.',
  );
  await stage.completeTask("The demo has nothing more to do.");
}
