import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/processes.js";

/** The code blocks under a heading of the manual, so that neither a page nor its test can change alone. */
export function commandsOf(page, heading, language = "sh") {
  const text = readFileSync(join(repository, "docs", page), "utf8");
  const [, rest] = text.split(new RegExp(`^##+ ${heading}\n`, "m"));
  const [section] = rest.split(/^##+ /m);
  return [...section.matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}`, "gms"))].map(([, block]) => block);
}
