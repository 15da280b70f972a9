import { resolve } from "node:path";
import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import type { Config } from "../../../gen/jaah/store/v1/config_pb.js";
import { idForm, isId } from "../base/ids.js";
import type { Need } from "./config-agent.js";

/** What a launcher's markers stand for. A list takes the place of a whole word. */
export interface MarkerValues {
  session_id: string;
  attempt: string;
  socket: string;
  worktree: string;
  work_dir: string;
  package: string;
  host: string[];
  mounts: string[];
}

const textMarkers = ["session_id", "attempt", "socket", "worktree", "work_dir", "package"];
const listMarkers = ["host", "mounts"];

/** A shell's `${name}` and a template's `{{name}}` are none. */
const marker = /(?<![${])\{([a-z_]+)\}/g;

/** One pass, so that a value which looks like a marker stays as it is. */
export function expandMarkers(words: string[], values: MarkerValues): string[] {
  return words.flatMap((word) => {
    if (word === "{host}") return values.host;
    if (word === "{mounts}") return values.mounts;
    return word.replace(marker, (_, name: keyof MarkerValues) => String(values[name]));
  });
}

/** Checks the tables `[launchers.NAME]` and `[container]`. */
export function checkLaunchers({ launchers, container }: Config, need: Need): void {
  for (const [name, { command, stop, attachTimeout }] of Object.entries(launchers)) {
    need(isId(name), "launchers", `a name must match ${idForm}`);
    const table = `launchers.${name}`;
    need(command.length > 0, `${table}.command`, "is required");
    for (const [key, words] of Object.entries({ command, stop })) {
      checkCommand(words, `${table}.${key}`, need);
      checkMarkers(words, `${table}.${key}`, need);
    }
    checkTimeout(attachTimeout, table, need);
  }
  if (container === undefined) return;
  checkCommand(container.engine, "container.engine", need);
  need(!container.args.some((word) => word.includes("\0")), "container.args", "cannot hold a NUL");
  checkMarkers(container.args, "container.args", need);
  checkTimeout(container.attachTimeout, "container", need);
}

function checkCommand(words: string[], key: string, need: Need): void {
  need(words.length === 0 || words[0]?.trim(), key, "must start with a program");
  need(!words.some((word) => word.includes("\0")), key, "cannot hold a NUL");
}

function checkMarkers(words: string[], key: string, need: Need): void {
  const known = [...textMarkers, ...listMarkers];
  for (const word of words) {
    for (const [found, name = ""] of word.matchAll(marker)) {
      need(known.includes(name), key, `${found} is none of ${known.map((each) => `{${each}}`).join(", ")}`);
      need(textMarkers.includes(name) || word === found, key, `${found} must be a word of its own`);
    }
  }
}

function checkTimeout(timeout: Duration | undefined, table: string, need: Need): void {
  need(!timeout || durationMs(timeout) > 0, `${table}.attach_timeout`, "must be more than 0");
}

/** A program with a relative path starts at the folder of config.toml. */
export function anchorLaunchers({ launchers, container }: Config, folder: string): void {
  const commands = Object.values(launchers).flatMap(({ command, stop }) => [command, stop]);
  for (const words of [...commands, container?.engine ?? []]) {
    const [program = ""] = words;
    if (program.includes("/") && !program.startsWith("{")) words[0] = resolve(folder, program);
  }
  if (container) container.node &&= resolve(folder, container.node);
}
