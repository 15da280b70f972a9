import { expect, test } from "vitest";
import { sendAcceptable } from "./refusals.js";

const spans = [..."abcde"].map((name) => ({ name }));

/** `statusOf` gets the names of a batch as one word. */
async function sendTo(statusOf) {
  let taken = "";
  const refused = await sendAcceptable(spans, async (batch) => {
    const names = batch.map(({ name }) => name).join("");
    const code = statusOf(names);
    if (code !== 200) return { error: Object.assign(new Error("refused"), { code }) };
    taken += names;
    return {};
  });
  return { taken, refused: refused.map(({ span, status }) => `${span.name} ${status}`) };
}

test.each([400, 413, 422])(
  "spans that get %d even alone are given up, and the rest arrive",
  async (status) => {
    expect(await sendTo((names) => (/[be]/.test(names) ? status : 200))).toEqual({
      taken: "acd",
      refused: [`b ${status}`, `e ${status}`],
    });
  },
);

test.each([
  ["400 to everything", () => 400, { message: "the collector answered 400", advice: { refused: true } }],
  ["401", (names) => (names ? 401 : 200), { advice: { refused: true } }],
  ["500 halfway", (names) => (names.length > 2 ? 413 : 500), { advice: { refused: false } }],
])("no span is given up for a collector that answers %s", async (_, statusOf, failure) => {
  await expect(sendTo(statusOf)).rejects.toMatchObject(failure);
});
