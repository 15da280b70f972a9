import { expect, test } from "vitest";
import * as checkers from "../support/promises.js";
import { found, read, rows, section } from "./pages.js";

const page = "docs/guarantees.md";

test("each promise has a checker, which the test that it names applies", () => {
  const promises = found(read(page).split("\n## ")[0], /^- \*\*(.+?)\.\*\*/gm);
  const checkerOf = (promise) => `check ${promise}`.replace(/ (.)/g, (_, first) => first.toUpperCase());
  expect(promises.map(checkerOf).sort()).toEqual(Object.keys(checkers).sort());

  const applied = rows(section(page, "How it is tested"));
  expect(applied.map(([checker]) => checker)).toEqual(promises.map(checkerOf));
  for (const [checker, , path] of applied) expect(read(path), path).toContain(`${checker}(`);
});
