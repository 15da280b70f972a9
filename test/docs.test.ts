import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pages } from "./reference/all-pages.js";
import { found, read } from "./reference/pages.js";
import { repository } from "./support/processes.js";

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link in the manual leads to a file and a heading that exist", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(30);
  expect(
    links.filter(
      ({ target, anchor }) =>
        !existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
});

test("the manual's index lists every page but the design decisions", () => {
  const listed = found(read("docs/README.md"), /\]\(([^)#]+)\)/g).map((path) => `docs/${path}`);
  const wanted = pages.filter((page) => /^docs\/(?!adr\/|README)/.test(page));
  expect(listed.sort()).toEqual(wanted.sort());
});

test("tables hold short facts: no row is wider than 140 columns", () => {
  expect(pages.filter((page) => /^\|.{140}/m.test(read(page)))).toEqual([]);
});
