import { expect, test } from "vitest";
import { ansiTokens, settledLines } from "./ansi.js";

test.each([
  ["10%\r50%\r100%\r\ndone\n", ["100%", "done"]],
  ["a\x1b]0;title\x07b\x1b]8;;url\x1b\\c", ["abc"]],
])("a terminal would leave %j as %j", (output, lines) => {
  expect(settledLines(output)).toEqual(lines);
});

test.each([
  ["\x1b[1;91mx", { text: "x", className: "ansi-red ansi-bold" }],
  ["\x1b[37;47mx", { text: "x", className: undefined }],
  ["a\u202eb", { text: "a\\u202eb", className: undefined }],
])("%j has only a style that can be read", (output, token) => {
  expect(ansiTokens(output)).toEqual([token]);
});
