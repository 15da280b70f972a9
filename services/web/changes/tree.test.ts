import { expect, test } from "vitest";
import { treeOf } from "./tree.js";

test("folders come first, and one that holds only a folder shares its line", () => {
  const tree = treeOf(["README", "src/main/a", "src/main/deep/b", "test/c"]);
  expect(tree.map(({ name, depth, index }) => [depth, name, index])).toEqual([
    [0, "src/main", undefined],
    [1, "deep", undefined],
    [2, "b", 2],
    [1, "a", 1],
    [0, "test", undefined],
    [1, "c", 3],
    [0, "README", 0],
  ]);
});
