// What git prints and reads, for the service and the CLI alike.
import { limits } from "../base/limits.js";
import { visibleLine } from "../base/terminal-text.js";

/** The lines of an output that has lost its last newline. */
export function linesOf(output: string): string[] {
  return output === "" ? [] : output.split("\n");
}

/** The fields of output that `-z` gave. In latin1 a name that is no UTF-8 keeps its bytes. */
export function fieldsOf(output: Buffer, encoding: "utf8" | "latin1" = "utf8"): string[] {
  return output.toString(encoding).split("\0").slice(0, -1);
}

/** The input of a command with `-z`, from fields in latin1. */
export function nulSeparated(fields: string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(""), "latin1");
}

export function isCommitId(text: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
}

export function shortCommit(commit: string): string {
  return visibleLine(commit.slice(0, 12));
}

/** A field in latin1 as text. */
export function textOf(field: string): string {
  return Buffer.from(field, "latin1").toString();
}

/** The first few of some paths in latin1, for a sentence. */
export function named(paths: string[]): string {
  const shown = paths.slice(0, limits.namedCommands).map(textOf).join(", ");
  const more = paths.length - limits.namedCommands;
  return more > 0 ? `${shown} and ${more} more` : shown;
}
