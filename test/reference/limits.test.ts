import { expect, test } from "vitest";
import { formatDuration } from "../../services/shared/base/duration.js";
import { limits } from "../../services/shared/base/limits.js";
import { read, rows } from "./pages.js";

/** A limit's name ends in its unit. */
function spelt(name, value) {
  if (name.endsWith("Ms")) return formatDuration(value);
  if (!name.endsWith("Bytes")) return value.toLocaleString("en");
  const power = [3, 2, 1, 0].find((candidate) => value % 1024 ** candidate === 0);
  return `${value / 1024 ** power} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

test("docs/limits.md has each limit once, with its value and what it bounds", () => {
  const explained = rows(read("docs/limits.md")).filter(([, , meaning]) => meaning);
  expect(explained.map(([name, value]) => `${name}: ${value}`).sort()).toEqual(
    Object.entries(limits)
      .map(([name, value]) => `${name}: ${spelt(name, value)}`)
      .sort(),
  );
});
