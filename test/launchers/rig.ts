import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/processes.js";

/** Adds a launcher to a node that has not started. Each run of its `stop` is noted, unless it has one of its own. */
export function addLauncher(node, name, keys) {
  const stop = ["sh", "-c", 'echo "$1" >> "$0"', join(node.root, "stops"), "{session_id}.{attempt}"];
  const lines = Object.entries({ stop, ...keys }).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}\n`,
  );
  appendFileSync(join(node.home, "config.toml"), `\n[launchers.${name}]\n${lines.join("")}`);
}

export function addRelayLauncher(node) {
  const script = `${repository}test/launchers/relay-launcher.mjs`;
  addLauncher(node, "relay", { command: [process.execPath, script, node.root, "{socket}", "{host}"] });
}

/** The attempts for which `stop` has run, as `SESSION.ATTEMPT`. */
export function stopsOf(node) {
  const path = join(node.root, "stops");
  return existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
}

export const socketFoldersOf = (node) => readdirSync(join(node.home, "guests"));

/** A launcher's table in the manual. */
export function launcherInManual(name) {
  const manual = readFileSync(`${repository}docs/launchers.md`, "utf8");
  return new RegExp(`^\\[launchers\\.${name}\\]\\n[^\`]*`, "m").exec(manual)[0];
}
