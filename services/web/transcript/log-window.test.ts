import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { expect, test } from "vitest";
import { EventSchema, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { compacted } from "./compact.js";
import { createLogWindow } from "./log-window.js";

const { IN_PROGRESS, COMPLETED, FAILED } = EventStatus;

const logOf = (events) => events.map((event, at) => create(EventSchema, { seq: BigInt(at + 1), ...event }));
const said = (itemId, status, value) => ({ itemId, status, data: { case: "assistantMessage", value } });
const whole = (kind, value = {}, status = COMPLETED) => ({ status, data: { case: kind, value } });
const message = (n) => [
  said(`m${n}`, IN_PROGRESS, { delta: "one " }),
  whole("usage"),
  said(`m${n}`, IN_PROGRESS, { delta: `${n}` }),
  said(`m${n}`, COMPLETED, { text: `one ${n}.` }),
];
const messages = (count) => logOf(Array.from({ length: count }, (_, n) => message(n)).flat());
const textsOf = (window) => window.rows().map(({ item, event }) => item?.text ?? event.data.case);

test("wherever it opens, and however the pages fall, it comes to the rows of the whole log", () => {
  const log = messages(12);
  const cuts = fc.tuple(fc.nat(log.length), fc.integer({ min: 1, max: 9 }));
  const property = fc.property(cuts, ([opening, pageSize]) => {
    const window = createLogWindow(BigInt(opening));
    for (let far = 0; far <= log.length; far += pageSize) {
      // The pages overlap, as after a reconnection.
      window.append(log.slice(0, opening + far + pageSize));
      window.prepend(log.slice(Math.max(0, opening - far - pageSize)));
    }
    expect(textsOf(window)).toEqual(Array.from({ length: 12 }, (_, n) => `one ${n}.`));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["start", ["one 7.", "one 8.", "one 9."]],
  ["end", ["one 0.", "one 1.", "one 2."]],
])("a full window drops its %s, and takes that back unchanged", (end, kept) => {
  const log = messages(10);
  const window = createLogWindow(0n, 4);
  window.append(log);
  const all = textsOf(window);
  expect(window.isFull()).toBe(true);
  window.trim(end);
  expect([textsOf(window), window.isFull()]).toEqual([kept, false]);
  window.prepend(log);
  window.append(log);
  expect(textsOf(window)).toEqual(all);
});

test("an item that its attempt left open has failed, and a request is one row", () => {
  const request = (status) => whole("userInputRequest", { requestId: "s.r" }, status);
  const window = createLogWindow(0n);
  const cutShort = said("m", IN_PROGRESS, { delta: "half" });
  window.append(
    logOf([request(IN_PROGRESS), cutShort, request(COMPLETED), whole("turnEnd"), whole("sessionEnd")]),
  );
  expect(textsOf(window)).toEqual(["userInputRequest", "half", "sessionEnd"]);
  expect(window.rows().map(({ item, event }) => (item ?? event).status)).toEqual([
    COMPLETED,
    FAILED,
    COMPLETED,
  ]);
});

test("a huge item keeps its start and its ending, and does not fill the window", () => {
  const part = (n) =>
    said("m", COMPLETED, { text: `${n % 10}`.repeat(600_000), continued: n > 0, hasMore: n < 99 });
  const log = logOf([
    ...Array.from({ length: 100 }, (_, n) => part(n)),
    ...messages(120).map(({ seq, ...event }) => event),
  ]);
  const window = createLogWindow(0n);
  window.append(log);
  window.prepend([]);
  const [{ item }] = window.rows();
  expect([item.text.length, item.text.at(-1), [...item.capped], item.status]).toEqual([
    1_000_000,
    "1",
    ["text"],
    COMPLETED,
  ]);
  expect([window.rows().length, window.isFull()]).toEqual([121, false]);
});

test("an item that never ends keeps no event past its cap", () => {
  const pieces = (count) => logOf(Array(count).fill(said("m", IN_PROGRESS, { delta: "x".repeat(10_000) })));
  expect([200, 2000].map((count) => compacted(pieces(count)).length)).toEqual([101, 101]);
});

test("a permission belongs to the row of its call, which shows it first", () => {
  const call = (status) => ({ itemId: "c", ...whole("commandExecution", { command: "git push" }, status) });
  const asked = (status) =>
    whole("userInputRequest", { origin: RequestOrigin.PERMISSION, toolCall: { itemId: "c" } }, status);
  const window = createLogWindow(0n);
  window.append(logOf([call(IN_PROGRESS), asked(IN_PROGRESS), asked(COMPLETED), call(COMPLETED)]));
  expect(window.rows()).toMatchObject([{ item: { status: COMPLETED }, request: { seq: 3n } }]);
});
