import { expect, test } from "vitest";
import { parseBatch } from "../../services/cli/batch/file.js";
import { createProgram } from "../../services/cli/program.js";
import { exitCodes } from "../../services/cli/terminal/exit.js";
import { pages } from "./all-pages.js";
import {
  blocks,
  bullets,
  found,
  inBackticks,
  namesInColumn,
  read,
  rows,
  section,
  sourceOf,
} from "./pages.js";

const page = "docs/cli.md";
const program = await createProgram();

/** The commands that do something, by their full names, such as `accounts add`. */
const commands = new Map(
  program.commands.flatMap((command) =>
    command.commands.length === 0
      ? [[command.name(), command]]
      : command.commands.map((child) => [`${command.name()} ${child.name()}`, child]),
  ),
);

const sorted = (names) => [...new Set(names)].sort();
const flagsIn = (text) => found(text, /(?<![\w-])(--?[a-z][a-z-]*)/gi);
const flagsOf = (command) => command.options.flatMap(({ short, long }) => (short ? [short, long] : long));
const flagsInTables = (text) => flagsIn(found(text, /^\| (`.+?) \|/gm).join(" "));
const subsection = (text, title) => text.split(`\n### ${title}\n`)[1].split("\n### ")[0];

/** Each command's synopsis, by the command's name. */
const synopses = new Map(
  bullets(section(page, "Commands")).map((item) => {
    const [synopsis] = inBackticks(item);
    return [/^[a-z]+( [a-z]+)?/.exec(synopsis)[0], synopsis];
  }),
);

/** The flags of `run`'s tables that a command has. `resume` and `acp` name tables, and then the exceptions. */
function sharedFlags(name) {
  const tables = section(page, "Flags of `run` and `record`");
  if (name === "run" || name === "record") return flagsInTables(tables);
  if (name !== "resume" && name !== "acp") return [];
  const [sentence] = section(page, `Flags of \`${name}\``).split("\n\n");
  const [links, exceptions] = sentence.split("except");
  return found(links, /\[(.+?)\]/g)
    .flatMap((title) => flagsInTables(subsection(tables, title)))
    .filter((flag) => !flagsIn(exceptions).includes(flag));
}

/** The values of `--format` that the page gives a command. */
function formatsOf(name) {
  const output = section(page, "Output");
  const hasJson = rows(subsection(output, "JSON")).some(([names]) => names.split(", ").includes(name));
  const further = rows(output.split("\n### ")[0]).filter(([, , names]) => names.split(", ").includes(name));
  return [...(hasJson ? ["text", "json"] : []), ...further.map(([format]) => format)];
}

test("the page has each command, and no other", () => {
  expect(sorted(synopses.keys())).toEqual(sorted(commands.keys()));
});

test.each([...commands.keys()])("the page has each flag and format of %s, and no other", (name) => {
  const command = commands.get(name);
  const documented = [...flagsIn(synopses.get(name)), ...sharedFlags(name)];
  expect(sorted(documented)).toEqual(sorted(flagsOf(command).filter((flag) => flag !== "--format")));
  expect(formatsOf(name)).toEqual(command.options.find(({ long }) => long === "--format")?.argChoices ?? []);
});

test("the page has each flag of jaah itself", () => {
  const named = flagsIn(inBackticks(read(page)).join(" "));
  expect(named).toEqual(expect.arrayContaining(flagsOf(program)));
});

test("the page has each exit code, and no other", () => {
  expect(rows(section(page, "Exit codes")).map(([code]) => Number(code))).toEqual(Object.values(exitCodes));
});

test("the page has each check of doctor, and no other", () => {
  const checks = found(sourceOf("services/cli/doctor"), /\b(?:ok|warning|problem|relayFinding)\(\s*"(\w+)"/g);
  expect(sorted(namesInColumn(section(page, "Doctor")))).toEqual(sorted(checks));
});

test("each jaah command in the manual's examples exists, with its flags", () => {
  const examples = pages
    .flatMap((path) => blocks(path, "sh"))
    .map((block) => block.replaceAll("\\\n", " "))
    .flatMap((block) => found(block, /(?:^|\$\(|\| )jaah (.*)/gm));
  const isWrong = (example) => {
    // Quoted text, a comment, a further program and the agent's own command are not jaah's to read.
    const [own] = example.replace(/"\$\(.*\)"|"[^"]*"|'[^']*'/g, "").split(/ (?:#|\||&&|--) /);
    const command = [...commands].find(([name]) => ` ${own} `.includes(` ${name} `))?.[1];
    return !command || flagsIn(own).some((flag) => ![command, program].flatMap(flagsOf).includes(flag));
  };
  expect(examples.length).toBeGreaterThan(50);
  expect(examples.filter(isWrong)).toEqual([]);
});

test.each(["README.md", "docs/batches.md", "docs/guides/night.md"])(
  "the batch file of %s is valid",
  (path) => {
    const { name, tasks } = parseBatch(blocks(path, "toml")[0], "night.toml");
    expect(name).toBe("night");
    expect(tasks.map(({ id }) => id)).toContain("tax");
  },
);
