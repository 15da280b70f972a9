import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes a file under a folder that an earlier attempt's agent could fill. What stands in the way is replaced. */
export function writeWithoutLinks(folder: string, name: string, content: string): void {
  let parent = folder;
  for (const part of dirname(name).split("/")) {
    parent = join(parent, part);
    if (lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(parent, { force: true });
    mkdirSync(parent);
  }
  const path = join(folder, name);
  rmSync(path, { recursive: true, force: true });
  writeFileSync(path, content, { flag: "wx" });
}
