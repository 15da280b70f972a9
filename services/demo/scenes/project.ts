/** The repository that the scenes work in: a shop's cart, small enough to read in a diff. */
export const projectFiles: Record<string, string> = {
  "README.md": `# Corner shop

The cart of a small shop. This is a scratch repository of the Jaah demo, and goes when the demo does.

Run the tests with \`node test.mjs\`.
`,

  "CHANGELOG.md": `# Changelog

## Unreleased

## 1.3.0

- Shipping is free from 50 dollars.
`,

  "src/cart.mjs": `import { shippingFor } from "./shipping.mjs";

/** A cart is a list of lines, and all amounts are in cents. */
export function addItem(cart, item, quantity = 1) {
  return [...cart, { ...item, quantity }];
}

export function removeItem(cart, sku) {
  return cart.filter((line) => line.sku !== sku);
}

export function subtotal(cart) {
  return cart.reduce((sum, line) => sum + line.cents * line.quantity, 0);
}

export function total(cart) {
  const goods = subtotal(cart);
  return goods + shippingFor(goods);
}
`,

  "src/shipping.mjs": `const freeFrom = 5000;
const flatRate = 495;

export function shippingFor(cents) {
  return cents > freeFrom ? 0 : flatRate;
}
`,

  "src/money.mjs": `export function format(cents) {
  return "$" + cents / 100;
}
`,

  "test/cart.mjs": `import { addItem, removeItem, subtotal, total } from "../src/cart.mjs";

const tea = { sku: "tea", cents: 450 };

export default {
  "an empty cart has no goods": () => [subtotal([]), 0],
  "a line counts its quantity": () => [subtotal(addItem([], tea, 3)), 1350],
  "an item can be removed": () => [removeItem(addItem([], tea), "tea").length, 0],
  "a small order pays for shipping": () => [total(addItem([], tea)), 945],
};
`,

  "test.mjs": `import { readdirSync } from "node:fs";

const paint = (colour, text) => "\\x1b[" + colour + "m" + text + "\\x1b[0m";

for (const file of readdirSync("test")) {
  console.log(paint(1, "test/" + file));
  for (const [name, test] of Object.entries((await import("./test/" + file)).default)) {
    const [got, wanted] = test();
    if (got === wanted) console.log(" ", paint(32, "✓"), name);
    else console.log(" ", paint(31, "✗ " + name), paint(2, "got " + got + ", wanted " + wanted));
    if (got !== wanted) process.exitCode = 1;
  }
}
`,
};

/** A file of tests. Each is a name, with the code of what it gets and what it wants. */
export function testFile(imports: string, tests: Record<string, string>): string {
  const lines = Object.entries(tests).map(([name, pair]) => `  "${name}": () => [${pair}],\n`);
  return `${imports}\n\nexport default {\n${lines.join("")}};\n`;
}
