import { expect, test } from "vitest";
import { hunksBetween, pairsOf, splitPatch } from "./hunks.js";
import { tokensOf } from "./line-tokens.js";

const patch = `diff --git a/a b/a
--- a/a
+++ b/a
@@ -7,3 +7,3 @@ section
 same
--- dashes
+diff --git a/x b/x
 last
\\ No newline at end of file
diff --git a/l b/l
deleted file mode 100644
@@ -1 +0,0 @@
-text
diff --git a/l b/l
new file mode 120000
@@ -0,0 +1 @@
+target
diff --git a/b b/b
GIT binary patch
literal 1
`;

test("a patch has one entry for each file, whatever its lines look like", () => {
  const [edited, linked, binary, ...others] = splitPatch(patch);
  expect(edited.hunks[0].lines).toEqual([
    { kind: "same", text: "same", oldNumber: 7, newNumber: 7 },
    { kind: "removed", text: "-- dashes", oldNumber: 8 },
    { kind: "added", text: "diff --git a/x b/x", newNumber: 8 },
    { kind: "same", text: "last", oldNumber: 9, newNumber: 9, lacksNewline: true },
  ]);
  expect(linked.notes).toEqual(["deleted file mode 100644", "new file mode 120000"]);
  expect(linked.hunks.map(({ header }) => header)).toEqual(["@@ -1,1 +0,0 @@", "@@ -0,0 +1,1 @@"]);
  expect([binary, others, splitPatch("")]).toEqual([{ notes: [], hunks: [] }, [], []]);
});

const hunkOf = (before, after) => hunksBetween(before, after)[0];

test.each([
  ["abc", "aXc", "aa bX cc"],
  ["abc", "X", "aX b_ c_"],
  ["a", "XY", "aX _Y"],
  ["abc", "bXc", "a_ bb _X cc"],
])("side by side, %s and %s are %s", (before, after, pairs) => {
  const { lines } = hunkOf(...[before, after].map((text) => text.replace(/./g, "$&\n")));
  expect(
    pairsOf(lines)
      .map((pair) => pair.map((line) => line?.text ?? "_").join(""))
      .join(" "),
  ).toBe(pairs);
});

test.each([
  ["a\r\n", "b\r\n", ["a", "b"]],
  ["a\n", "a\r\n", ["a", "a\\r"]],
  ["", "if\u202e (x)\n", ["if\\u202e (x)"]],
])("from %j to %j, what draws nothing shows if it matters", (before, after, shown) => {
  const hunk = hunkOf(before, after);
  expect(
    hunk.lines.map((line) =>
      tokensOf(line, hunk, "a.js")
        .map(({ text }) => text)
        .join(""),
    ),
  ).toEqual(shown);
});

test("two renames whose name lines are alike stay two files", () => {
  const rename = (from, to) =>
    `diff --git a/${from} b/${to}\nsimilarity index 100%\nrename from ${from}\nrename to ${to}\n`;
  const files = splitPatch(
    `${rename("a b/c", "d")}${rename("a", "c b/d")}diff --git a/m b/m\n@@ -1 +1 @@\n-x\n+y\n`,
  );
  expect(files.map(({ hunks }) => hunks.length)).toEqual([0, 0, 1]);
});
