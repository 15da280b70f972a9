import { expect, test } from "vitest";
import { lineKey, reviewMessage } from "./comments.js";

const added = (newNumber, text) => ({ kind: "added", newNumber, text });

test("a review is one message, in the order of the code, with fences that the code cannot close", () => {
  const comments = [
    { path: "b.md", lines: [added(9, "```js")], text: " Close it " },
    { path: "a.ts", lines: [added(1, "x")], text: " " },
    { path: "a.ts", lines: [{ kind: "removed", oldNumber: 4, text: "y" }], text: "Keep" },
  ];
  expect(reviewMessage({ comments, note: "" })).toBe(
    "Please address these comments on your changes.\n\n" +
      "a.ts, removed line 4:\n```diff\n-y\n```\nKeep\n\n" +
      "b.md, line 9:\n````diff\n+```js\n````\nClose it",
  );
  expect(reviewMessage({ comments: [comments[1]], note: " " })).toBe("");
});

test("a comment does not move to other code that takes its line's number", () => {
  expect(lineKey("a", added(1, "x"))).not.toBe(lineKey("a", added(1, "y")));
});
