// Runs that end by themselves.
import { resolve } from "node:path";
import { testFile } from "./project.js";
import { logChange, replace, runTests, type Scene, write } from "./scene.js";

const checked = { verify: [runTests] };

/** The demo's node lands it. */
export const landed: Scene = {
  id: "free-shipping",
  prompt: "Orders of exactly $50 are charged for shipping. Fix that.",
  area: "shipping",
  model: "demo-small",
  launch: checked,
  async play(stage) {
    await stage.read(resolve("src/shipping.mjs"));
    await stage.think("The comparison leaves out the threshold itself.");
    await replace(stage, "src/shipping.mjs", { "cents > freeFrom": "cents >= freeFrom" });
    await logChange(stage, "An order of exactly 50 dollars ships free.");
    await stage.say("It was `>` where `>=` was meant.");
    await stage.completeTask("Ship an order of exactly $50 free");
  },
};

/** It adds to the changelog where the landed run does. */
const conflicting: Scene = {
  id: "merge-lines",
  prompt: "Adding an item twice should raise its quantity",
  area: "cart",
  model: "demo-large",
  launch: checked,
  async play(stage) {
    await replace(stage, "src/cart.mjs", {
      "  return [...cart, { ...item, quantity }];": `  const earlier = cart.find((line) => line.sku === item.sku);
  if (earlier === undefined) return [...cart, { ...item, quantity }];
  return cart.map((line) => (line === earlier ? { ...line, quantity: line.quantity + quantity } : line));`,
    });
    await logChange(stage, "Adding an item again raises its quantity.");
    await stage.say("`addItem` now finds the earlier line and adds to it.");
    await stage.completeTask("Merge the lines of one item");
  },
};

const readyToLand: Scene = {
  id: "price-format",
  prompt: "Prices show as $4.5. Always show two decimals.",
  area: "cart",
  model: "demo-small",
  launch: checked,
  async play(stage) {
    const tests = {
      "cents have two digits": 'format(450), "$4.50"',
      "thousands have a comma": 'format(123400), "$1,234.00"',
    };
    await write(stage, "test/money.mjs", testFile('import { format } from "../src/money.mjs";', tests));
    await stage.run(runTests);
    await stage.say("The new tests show the fault. `Intl.NumberFormat` knows the rules, so I will use that.");
    await replace(stage, "src/money.mjs", {
      "export function":
        'const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });\n\nexport function',
      '"$" + cents / 100': "dollars.format(cents / 100)",
    });
    await stage.say("Prices now have two decimals, and a comma between thousands.");
    await stage.completeTask("Format prices with two decimals");
  },
};

const failing: Scene = {
  id: "weight-rates",
  prompt: "Charge shipping by weight instead of a flat rate",
  area: "shipping",
  model: "demo-large",
  launch: { ...checked, verifyTries: 1 },
  async play(stage) {
    await replace(stage, "src/shipping.mjs", {
      "const flatRate = 495;": "const centsPerKg = 210;",
      "shippingFor(cents)": "shippingFor(cents, grams)",
      ": flatRate": ": Math.ceil(grams / 1000) * centsPerKg",
    });
    await stage.say("Shipping now goes by weight. I did not run the tests, but it should be fine.");
    await stage.completeTask("Charge shipping by weight");
  },
};

export const endedScenes: Scene[] = [landed, conflicting, readyToLand, failing];
