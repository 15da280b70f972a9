import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { enclose } from "./cgroup-attempt.js";

test.each([[[]], [["memory"]]])("the cgroup of a stopped unit is not made again, with %j", (controllers) => {
  const slice = mkdtempSync(join(tmpdir(), "jaah-slice-"));
  onTestFinished(() => rmSync(slice, { recursive: true }));
  const folder = join(slice, "jaahd-runs.service", "run-s-1");

  expect(() => enclose(folder, process.pid, { controllers, bounds: {}, uid: 0 })).toThrow("ENOENT");
  expect(readdirSync(slice)).toEqual([]);
});
