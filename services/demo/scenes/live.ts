// Runs that stay as they are until someone steers or closes them.
import { resolve } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { OnLimit, Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { DemoStage } from "../stage/stage.js";
import { type Scene, write } from "./scene.js";

/** The account that meets its limit. Every other run has `demo-team`. */
export const spentAccount = "demo-trial";

const fuzzer = `import { addItem, subtotal, total } from "./src/cart.mjs";

const carts = Number(process.argv[2]);
for (let made = 0; made < carts; made++) {
  const cart = addItem([], { sku: "any", cents: Math.floor(Math.random() * 9000) }, 1 + (made % 5));
  if (total(cart) < subtotal(cart)) throw new Error("shipping is negative");
}
console.log("\\x1b[32m✓\\x1b[0m", carts, "random carts");
`;

async function fuzzForEver(stage: DemoStage): Promise<void> {
  await stage.plan(["Write a fuzzer", "Run it until I am interrupted"], 0);
  await write(stage, "fuzz.mjs", fuzzer);
  await stage.plan(["Write a fuzzer", "Run it until I am interrupted"], 1);
  for (let round = 1; ; round++) {
    await stage.run(`node fuzz.mjs ${1000 + (round % 20) * 500}`);
    await stage.say(`Round ${round} found nothing. I will try other carts.`);
    await stage.pause(6000);
  }
}

/** With one slot, the second waits for the first. */
const inBatch = { batch: { id: "fuzzing", parallel: 1 } };

const running: Scene = {
  id: "fuzz-totals",
  prompt: "Fuzz the cart's totals and report what breaks",
  area: "cart",
  model: "demo-large",
  launch: inBatch,
  play: fuzzForEver,
};

const queued: Scene = {
  ...running,
  id: "fuzz-shipping",
  prompt: "Fuzz the shipping rates with random carts",
  area: "shipping",
  model: "demo-small",
};

const idle: Scene = {
  id: "tour",
  prompt: "How does an order's total come about?",
  area: "cart",
  model: "demo-small",
  launch: { supervision: Supervision.INTERACTIVE },
  async play(stage) {
    await stage.read(resolve("src/cart.mjs"));
    await stage.read(resolve("src/shipping.mjs"));
    await stage.say(`In two steps, both in cents:

1. \`subtotal\` sums each line's price times its quantity.
2. \`shippingFor\` adds $4.95, unless the goods cost more than $50.

> The changelog says *from* $50, so an order of exactly $50 looks wrong.

Send me a message to see a steer arrive.`);
  },
};

const parked: Scene = {
  id: "translate",
  prompt: "Translate the README into French and German",
  area: "docs",
  model: "demo-small",
  launch: { accounts: [spentAccount], onLimit: OnLimit.WAIT },
  async play(stage) {
    await write(stage, "README.fr.md", "# L'épicerie du coin\n\nLe panier d'une petite boutique.\n");
    await stage.say("French is done. German is next.");
    const resetsAt = new Date(Date.now() + 3 * 3_600_000).toISOString();
    throw new RequestError(429, "The demo's account has reached its pretend usage limit.", { resetsAt });
  },
};

export const liveScenes: Scene[] = [running, queued, idle, parked];
