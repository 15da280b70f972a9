// Generates the tables of docs/providers.md: npm run test:unit -- agents/manual --update
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { Support } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { claimsOf } from "./catalogue.js";
import { builtInProfiles } from "./registry.js";

const page = fileURLToPath(new URL("../../../docs/providers.md", import.meta.url));
const agents = builtInProfiles.filter(({ installCommand }) => installCommand !== undefined);

const meanings = {
  account: "runs on an account",
  home: "keeps out of your home when it runs on a key",
  root: "has full access as root",
  add_dir: "takes `--add-dir`",
  commands: "reports a command with its output and exit code",
  failed_commands: "reports a failed command as failed",
  edits: "reports an edit with the whole file",
  steer: "takes a steer in mid-turn",
  interrupt: "stops a running command at an interrupt",
  resume: "resumes with its context",
  control_tools: "calls the `control` tools",
  questions: "asks with a tool of its own",
  ask_before: "honours `--ask-before`",
  subagents: "shows its subagents with their steps",
  usage: "has all tokens of a turn counted",
  usage_of_subagents: "has a subagent's tokens counted",
  usage_on_interrupt: "has the tokens of an interrupted turn counted",
  usage_on_error: "has the tokens of a failed turn counted",
  usage_on_limit: "has the tokens of a turn that met a limit counted",
  cost: "has a cost in USD",
  budget: "has its calls held back by a budget",
  usage_limit: "reports a usage limit with its exact reset",
  spillover: "goes on with another account at a limit",
  sandbox: "works under `--sandbox`",
  container: "works in a container",
};

const code = (text) => `\`${text}\``;

function table(head, rows) {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

function agentRow({ name, command, installCommand }) {
  const [packages, remark] = installCommand.replace("npm install -g ", "").split("  # ");
  return [code(name), code(command.join(" ")), code(packages) + (remark ? ` (${remark})` : "")];
}

function accountRow({ name, gateway, needsModel, setup }) {
  const path = "/login";
  const { forcedEnv } = setup({ env: {}, home: { path, kind: "login" }, ownFolder: "/own", asking: false });
  const variable = Object.keys(forcedEnv).find((one) => forcedEnv[one] === path);
  return [code(name), code(gateway.baseUrl), needsModel ? "required" : "optional", code(variable)];
}

/** A list's item, wrapped at 120 columns. */
function item(text, indent = "") {
  const lines = text.match(new RegExp(`\\S.{0,${117 - indent.length}}(?= |$)`, "g"));
  return `${indent}- ${lines.join(`\n${indent}  `)}`;
}

function loginItem({ name, login: { files, mayRefresh, hosts } }) {
  const access = mayRefresh ? "writable" : "read-only";
  const reached = hosts.map(code).join(", ") || "none";
  return item(`${code(name)}: ${files.map(code).join(" and ")}, ${access}. Allowed hosts: ${reached}.`);
}

const claimsTo = (capability, profile) =>
  claimsOf(profile).filter((claim) => claim.capability === capability);

function supportRow(capability, kind) {
  const cell = (profile) => {
    const claims = claimsTo(capability, profile);
    const { support } = claims.find(({ authKind }) => [kind, AuthKind.UNSPECIFIED].includes(authKind));
    return Support[support].toLowerCase();
  };
  return [code(capability), ...agents.map(cell)];
}

function capabilityTables() {
  const head = ["", ...agents.map(({ name }) => name)];
  const rowsOn = (kind) => Object.keys(meanings).map((capability) => supportRow(capability, kind));
  const onKey = rowsOn(AuthKind.API_KEY);
  const differing = rowsOn(AuthKind.LOGIN).filter((row, index) => row.join() !== onKey[index].join());
  return [
    "On a [key](#a-key):",
    table(head, onKey),
    "On a [login](#a-login), or with no account, these rows differ:",
    table(head, differing),
  ].join("\n\n");
}

/** Agents with the same note share a line. */
function gapsIn(capability) {
  const where = { [AuthKind.API_KEY]: " on a key", [AuthKind.LOGIN]: " on a login" };
  const agentsByNote = new Map();
  for (const profile of agents) {
    for (const { authKind, support, note } of claimsTo(capability, profile)) {
      if (support === Support.YES) continue;
      const text = `${where[authKind] ?? ""}: ${note}`;
      agentsByNote.set(text, [...(agentsByNote.get(text) ?? []), profile.name]);
    }
  }
  const named = (names) => (names.length === agents.length ? "every agent" : names.join(", "));
  return [...agentsByNote].map(([text, names]) => item(named(names) + text, "  "));
}

const gaps = Object.entries(meanings).flatMap(([capability, meaning]) => [
  item(`**${code(capability)}**: ${meaning}.`),
  ...gapsIn(capability),
]);

const sections = {
  agents: table(["`--agent`", "Command", "Tested version: `npm install -g …`"], agents.map(agentRow)),
  capabilities: capabilityTables(),
  gaps: gaps.join("\n"),
  accounts: table(
    ["Agent", "A key's default `--base-url`", "`--model` on a key", "A login's folder"],
    agents.map(accountRow),
  ),
  logins: agents
    .filter(({ login }) => login)
    .map(loginItem)
    .join("\n"),
};

test.each(agents)("the manual explains each row of $name, and $name has them all", (profile) => {
  const capabilities = new Set(claimsOf(profile).map(({ capability }) => capability));
  expect(capabilities).toEqual(new Set(Object.keys(meanings)));
});

test("the manual's tables of agents are those of the profiles (--update rewrites them)", async () => {
  const filled = [];
  const current = readFileSync(page, "utf8").replace(
    /<!-- generated: (\w+) -->.*?<!-- end -->/gs,
    (_old, name) => {
      filled.push(name);
      return `<!-- generated: ${name} -->\n\n${sections[name]}\n\n<!-- end -->`;
    },
  );

  expect(filled).toEqual(Object.keys(sections));
  await expect(current).toMatchFileSnapshot(page);
});
