import { at, isObject } from "../../base/json.js";
import { shellWord } from "../../wording/quoting.js";

const commandKeys = ["command", "cmd"];
const argumentKeys = ["args", "arguments", "argv"];

/** The members of a tool's input that `commandsIn` reads. */
export const commandMembers: ReadonlySet<string> = new Set([...commandKeys, ...argumentKeys, "commands"]);

/** Each command in a tool's input, as a shell would take it. None unless all of them can be read. */
export function commandsIn(input: unknown): string[] | undefined {
  const listed = at(input, "commands") ?? [];
  const lines = [...ownCommands(input), ...[listed].flat().flatMap(entryCommands)];
  if (!lines.every((line) => line !== undefined)) return undefined;
  // Some agents give a command, and its parts as a list beside it.
  const commands = lines.filter((line, index) => line.trim() !== "" && !(index > 0 && line === lines[0]));
  return commands.length > 0 ? commands : undefined;
}

function entryCommands(entry: unknown): (string | undefined)[] {
  if (!isObject(entry)) return [commandLine(entry)];
  const own = ownCommands(entry);
  return own.length > 0 ? own : [undefined];
}

/** A command may be whole, or a program that has its arguments beside it. */
function ownCommands(input: unknown): (string | undefined)[] {
  const given = (keys: string[]): unknown[] => keys.map((key) => at(input, key)).filter((one) => one != null);
  const programs = given(commandKeys).map(commandLine);
  if (programs.length === 0) return given(["argv"]).map(commandLine);
  const rest = given(argumentKeys).map(commandLine);
  return programs.map((program) => {
    const parts = [program, ...rest];
    return parts.includes(undefined) ? undefined : parts.filter(Boolean).join(" ");
  });
}

function commandLine(command: unknown): string | undefined {
  if (typeof command === "string") return command;
  if (!Array.isArray(command) || !command.every((word) => typeof word === "string")) return undefined;
  return command.map(shellWord).join(" ");
}
