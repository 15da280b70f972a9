import { expect, test } from "vitest";
import { ConfigSchema } from "../../gen/jaah/store/v1/config_pb.js";
import { blocks, fieldNames, found, namesInColumn, section } from "./pages.js";

/** The keys in a section's table whose head starts with "Key". */
const inTable = (page, title) => () => namesInColumn(/^\| Key.*?\n\n/ms.exec(section(page, title))[0]);

/** The keys of a page's example, for a table that has too few to need more. */
const inExample = (page) => (table) => {
  const example = blocks(page, "toml").find((block) => block.startsWith(`[${table}`));
  return found(example, /^(\w+) =/gm);
};

const described = {
  agents: inTable("docs/providers.md", "A profile of your own"),
  prices: inExample("docs/providers.md"),
  hooks: inTable("docs/hooks.md", "Keys"),
  resources: inExample("docs/resources.md"),
  container: inTable("docs/launchers.md", "A container"),
  launchers: inTable("docs/launchers.md", "A launcher"),
  metrics: inExample("docs/monitoring.md"),
  otel: inTable("docs/traces.md", "Settings"),
  forward: inExample("docs/control-plane.md"),
  tls: inExample("docs/control-plane.md"),
  fleet: inTable("docs/fleet.md", "Settings"),
};

test("docs/operating.md has each key of config.toml, or names its table", () => {
  const keys = ConfigSchema.fields.flatMap(({ name, message }) => {
    if (name in described) return `[${name}]`;
    return message?.file === ConfigSchema.file ? fieldNames(message).map((key) => `${name}.${key}`) : name;
  });
  const documented = namesInColumn(section("docs/operating.md", "config.toml"));
  expect(documented.map((name) => name.replace(/^\[+(\w+).*/, "[$1]")).sort()).toEqual(keys.sort());
});

test.each(Object.keys(described))("the page on [%s] has each of its keys", (table) => {
  expect(described[table](table).sort()).toEqual(fieldNames(ConfigSchema.field[table].message).sort());
});
