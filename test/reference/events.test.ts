import { expect, test } from "vitest";
import { EventSchema, UsageSourceSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import {
  blocks,
  bullets,
  fieldNames,
  found,
  inBackticks,
  namesInColumn,
  read,
  section,
  sourceOf,
} from "./pages.js";

const page = "docs/events.md";

test("the page has each key of the line, in its table and in its example", () => {
  const keys = Object.keys(JSON.parse(read("fixtures/events/plan.jsonl").split("\n")[0]));
  expect(namesInColumn(section(page, "The line")).sort()).toEqual(keys.toSorted());
  expect(Object.keys(JSON.parse(blocks(page, "json")[0]))).toEqual(keys);
});

test("the page has each kind, with each key of its data", () => {
  const documented = bullets(section(page, "Kinds")).map((item) => {
    const [kind] = inBackticks(item);
    const keys = item.split(" Data: ")[1].replace(/ \(.*?\)(?=[,.])/g, "");
    return [kind, inBackticks(keys).sort()];
  });
  const kinds = EventSchema.oneofs[0].fields.map(({ name, message }) => [name, fieldNames(message).sort()]);
  expect(documented.sort()).toEqual(kinds.sort());
});

test("the page has each source of usage", () => {
  const sources = UsageSourceSchema.values.slice(1).map(({ localName }) => localName.toLowerCase());
  expect(namesInColumn(section(page, "Usage")).sort()).toEqual(sources.sort());
});

// A reason is a plain string, so this goes by the ways in which the source spells one.
test("the page has each reason of an error that the source gives, and no other", () => {
  const text = section(page, "Errors");
  const documented = [...namesInColumn(text, 1), ...found(text, /^- `(\w+)`:/gm)];
  const source = sourceOf("host", "services/control/session");
  const given = [
    ...found(source, /(?:\bwarn|\brefuse)\(\s*"(\w+_\w+)"/g),
    ...found(source, /ErrorClass\.\w+,\s+reason: "(\w+)"/g),
    ...found(source, /^ +([a-z]+_\w+): ErrorClass\./gm),
  ];
  expect(given.length).toBeGreaterThan(20);
  expect(given.filter((reason) => !documented.includes(reason))).toEqual([]);
  expect(
    documented.filter(
      (reason) => !given.includes(reason) && !new RegExp(`"${reason}"|${reason}: ErrorClass`).test(source),
    ),
  ).toEqual([]);
});

test("the page on traces has each attribute and span event that the source names, and no other", () => {
  const names = (text, pattern) => [...new Set(found(text, pattern))].sort();
  expect(names(read("docs/traces.md"), /`((?:jaah|gen_ai)\.[a-z_.]+)`/g)).toEqual(
    names(sourceOf("services/control/traces"), /"((?:jaah|gen_ai)\.[a-z_.]+)"/g),
  );
});
