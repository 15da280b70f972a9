import { expect, test } from "vitest";
import { checkResources, formatSize, parseSize, resourcesOver } from "./resources.js";

test.each([
  ["512M", 512 * 2 ** 20],
  ["4g", 4 * 2 ** 30],
  ["4GB", 4 * 2 ** 30],
  ["4Gi", 4 * 2 ** 30],
  [" 1.5 GiB\r", 1.5 * 2 ** 30],
  ["65536k", 2 ** 26],
  ["1T", 2 ** 40],
  ["1073741824", 2 ** 30],
  ...["", "G", "-1G", "1e9", "1,5G", "50%", "4X", "4iB", "max", "4G 4G"].map((text) => [text, undefined]),
])("the size %j is %s bytes", (text, bytes) => {
  expect(parseSize(text)).toBe(bytes);
});

test.each([
  [0, "0 B"],
  [1536, "1.5 KiB"],
  [2 ** 30, "1 GiB"],
])("%d bytes read as %s", (bytes, text) => {
  expect(formatSize(bytes)).toBe(text);
});

test.each([
  [{}, []],
  [{ memory: "16M", cpus: 0.01, maxProcesses: 1 }, []],
  ...["", "512", "15M", "0", "lots", "2000T"].map((memory) => [{ memory }, ["memory"]]),
  ...[0, -1, 0.001, 5000, Number.NaN, Number.POSITIVE_INFINITY].map((cpus) => [{ cpus }, ["cpus"]]),
  ...[0, 2 ** 22 + 1].map((maxProcesses) => [{ maxProcesses }, ["max_processes"]]),
  [{ cpus: 1, unlimited: ["memory", "max_processes"] }, []],
  [{ cpus: 1, unlimited: ["cpus"] }, ["unlimited"]],
  [{ unlimited: ["timeout"] }, ["unlimited"]],
])("of %j, %j is refused", (given, keys) => {
  const refused = [];
  checkResources(given, (holds, key) => holds || refused.push(key));
  expect(refused).toEqual(keys);
});

test("a limit that is given replaces only itself", () => {
  expect(resourcesOver({ memory: "1G", cpus: 2 }, { cpus: 4 })).toEqual({ memory: "1G", cpus: 4 });
});
