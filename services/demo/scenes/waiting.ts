// Runs that need a person.
import { resolve } from "node:path";
import { testFile } from "./project.js";
import { replace, runTests, type Scene, write } from "./scene.js";

const coupons = `const coupons = new Map([
  ["WELCOME10", { percent: 10 }],
  ["FIVEOFF", { cents: 500, minimum: 2000 }],
]);

/** What a code takes off the goods, in cents. An unknown code takes nothing. */
export function discountFor(code, goods) {
  const coupon = coupons.get(code?.trim().toUpperCase());
  if (coupon === undefined || goods < (coupon.minimum ?? 0)) return 0;
  const discount = coupon.cents ?? Math.round((goods * coupon.percent) / 100);
  return Math.min(discount, goods);
}
`;

const couponTests = testFile('import { discountFor } from "../src/coupons.mjs";', {
  "a percentage comes off the goods": 'discountFor("WELCOME10", 4500), 450',
  "a code may be typed in lower case": 'discountFor(" welcome10 ", 1000), 100',
  "a fixed amount needs its minimum": 'discountFor("FIVEOFF", 1999), 0',
  "an unknown code takes nothing": 'discountFor("NOPE", 9900), 0',
});

const couponReport = `Coupons work, and the tests pass.

| Code | Takes off | From |
| --- | --- | --- |
| \`WELCOME10\` | 10% | any order |
| \`FIVEOFF\` | $5.00 | $20.00 |

\`\`\`js
total(cart, "welcome10");
\`\`\`

**Worth a look:** shipping is reckoned *before* the discount, so a coupon never costs a customer free shipping.`;

const atGate: Scene = {
  id: "coupons",
  prompt: "Add coupon codes to the cart",
  area: "checkout",
  model: "demo-large",
  launch: { gate: true, verify: [runTests] },
  async play(stage) {
    const steps = ["Find where totals are made", "Write the tests", "Add coupons", "Run the tests"];
    await stage.plan(steps, 0);
    await stage.delegate("Find every use of total", async (child) => {
      await child.run("git grep -n --color=always 'total('");
      await child.say("Only `src/cart.mjs` makes a total, and one test calls it.");
    });
    await stage.read(resolve("src/cart.mjs"));
    await stage.think(
      "A discount belongs between the goods and the shipping. It must never exceed the goods.",
    );
    await stage.plan(steps, 1);
    await write(stage, "test/coupons.mjs", couponTests);
    await write(stage, "src/coupons.mjs", coupons.replace("?.trim().toUpperCase()", ""));
    await replace(stage, "src/cart.mjs", {
      "import {": 'import { discountFor } from "./coupons.mjs";\nimport {',
      "function total(cart)": "function total(cart, code)",
      "goods + shippingFor": "goods - discountFor(code, goods) + shippingFor",
    });
    await stage.plan(steps, 3);
    await stage.run(runTests);
    await stage.say("One test fails: people type codes in lower case, and with spaces around them.");
    await write(stage, "src/coupons.mjs", coupons);
    await replace(stage, "README.md", { "Run the": "`total(cart, code)` takes a coupon code.\n\nRun the" });
    await stage.run(runTests);
    await stage.plan(steps, steps.length);
    await stage.say(couponReport);
    await stage.completeTask(
      "Add coupon codes\n\nA code takes a percentage or a fixed amount off the goods.",
    );
  },
};

const asking: Scene = {
  id: "sales-tax",
  prompt: "Charge sales tax at checkout",
  area: "checkout",
  model: "demo-large",
  async play(stage) {
    await stage.read(resolve("src/cart.mjs"));
    await stage.say("Tax at 8.25% gives fractions of a cent, and the two usual ways to round them disagree.");
    const choice = await stage.ask({
      message: "Three lines of $4.50 are taxed $1.11 either way, but ten lines are taxed $3.70 or $3.71.",
      question: "Where should the tax be rounded?",
      options: { order: "Once, on the whole order", line: "On each line, as the receipt shows it" },
    });
    const sum = (cents: string): string => `cart.reduce((sum, line) => sum + ${cents}, 0)`;
    const ofLine = "line.cents * line.quantity * rate";
    const tax = choice === "line" ? sum(`Math.round(${ofLine})`) : `Math.round(${sum(ofLine)})`;
    await write(
      stage,
      "src/tax.mjs",
      `const rate = 0.0825;\n\nexport function taxOn(cart) {\n  return ${tax};\n}\n`,
    );
    await stage.say(`\`taxOn\` rounds ${choice === "line" ? "on each line" : "once for the order"}.`);
    await stage.completeTask("Add sales tax");
  },
};

const askingPermission: Scene = {
  id: "release",
  prompt: "Cut release 1.4.0 and publish its branch",
  area: "release",
  model: "demo-small",
  launch: { askBefore: ["publish"] },
  async play(stage) {
    await write(stage, "VERSION", "1.4.0\n");
    await stage.run('git add VERSION && git commit -m "Release 1.4.0"');
    await stage.say("The release is committed. What is left is to push it.");
    const exitCode = await stage.runIfPermitted("git push origin HEAD:refs/heads/release-1.4");
    await stage.say(exitCode === 0 ? "The branch `release-1.4` is published." : "It is not published.");
    await stage.completeTask("Release 1.4.0");
  },
};

export const waitingScenes: Scene[] = [atGate, asking, askingPermission];
