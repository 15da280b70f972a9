// Reads the parts of the manual that tests compare with the code.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/processes.js";

export const read = (path) => readFileSync(join(repository, path), "utf8");
export const found = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part);
export const blocks = (page, language) =>
  found(read(page), new RegExp(`^\`{3}${language}\n(.*?)^\`{3}`, "gms"));
export const section = (page, title) => read(page).split(`\n## ${title}\n`)[1].split("\n## ")[0];
export const inBackticks = (text) => found(text, /`(.+?)`/g);

/** The cells of each row of a text's tables, without the tables' heads. */
const cellsOf = (text) =>
  found(text.replace(/^\|.*\n\| -.*\n/gm, ""), /^\|(.*)\|$/gm).map((row) =>
    row.split("|").map((cell) => cell.trim()),
  );

/** The same as plain text. */
export const rows = (text) => cellsOf(text).map((cells) => cells.map((cell) => cell.replaceAll("`", "")));

/** What stands in backticks in one column of a text's tables. */
export const namesInColumn = (text, column = 0) =>
  cellsOf(text).flatMap((cells) => inBackticks(cells[column]));

/** A text's bullets, each on one line with the bullets under it. */
export const bullets = (text) =>
  found(text, /^- (.*(?:\n {2}.*)*)/gm).map((item) => item.replace(/\n +/g, " "));

export const fieldNames = (schema) => schema.fields.map(({ name }) => name);

/** The text of the source files in some folders, without their tests. */
export function sourceOf(...folders) {
  const paths = folders.flatMap((folder) =>
    readdirSync(join(repository, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  return paths
    .filter((path) => /(?<!\.test)\.ts$/.test(path))
    .map(read)
    .join("\n");
}
