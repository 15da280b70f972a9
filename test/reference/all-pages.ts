import { readdirSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/processes.js";

/** Every page of the manual, by its path in the repository. */
export const pages = readdirSync(join(repository, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`)
  .concat("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md");
