import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { repository } from "../../support/processes.js";

const built = (path) => readFileSync(`${repository}dist/${path}`);

test("the other commands load none of the console's code", () => {
  const ofConsole = (bundle) =>
    JSON.parse(built(`${bundle}.bundle.js.map`)).sources.filter((path) => /\/web\/|\/console\//.test(path));
  expect(ofConsole("web")).toContain("../services/cli/web/server.ts");
  expect(ofConsole("jaah")).toEqual([]);
});

test("what the page loads before its first screen takes under 300 KB gzipped", () => {
  const paths = built("web/index.html")
    .toString()
    .match(/\/assets\/[\w.-]+/g);
  expect(paths.reduce((sum, path) => sum + gzipSync(built(`web${path}`)).length, 0)).toBeLessThan(300_000);
});
