import * as disk from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Damage, lineFileAt } from "./line-file.js";

test("nothing is written past the end of a file that has been cut short", async () => {
  const folder = await disk.mkdtemp(join(tmpdir(), "jaah-lines-"));
  onTestFinished(() => disk.rm(folder, { recursive: true }));
  const path = join(folder, "log");
  await disk.writeFile(path, "");
  const file = lineFileAt(disk, path, 0);
  await file.append(["1", "2"]);
  await disk.truncate(path, 2);

  await expect(file.append(["3"])).rejects.toThrow(Damage);
  expect(await disk.readFile(path, "utf8")).toBe("1\n");
});
