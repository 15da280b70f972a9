import { expect, test } from "vitest";
import { CauseSchema, OutcomeSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { RequestOriginSchema } from "../../gen/jaah/runtime/v1/request_pb.js";
import { SessionStateSchema } from "../../gen/jaah/runtime/v1/session_pb.js";
import { enumNames } from "../../services/shared/base/plain/enums.js";
import { commandFamilies } from "../../services/shared/launch/command-families.js";
import { hostPresets } from "../../services/shared/sandbox/host-presets.js";
import { fieldNames, namesInColumn, rows, section } from "./pages.js";

const page = "docs/runs.md";
const [, limitsTable] = section(page, "Supervision").split("\n### Limits\n");
const [familiesTable] = section("docs/approvals.md", "Asking before a command").split("\nA shell parser");

test.each([
  ["launch key", section(page, "launch.json"), 0, fieldNames(LaunchSchema)],
  ["key of a launch's limits", limitsTable, 0, fieldNames(LaunchSchema.field.limits.message)],
  ["state", section(page, "States"), 0, enumNames(SessionStateSchema)],
  ["origin of a question", section(page, "Questions"), 0, enumNames(RequestOriginSchema)],
  ["outcome", section(page, "The end"), 0, enumNames(OutcomeSchema)],
  ["cause", section(page, "The end"), 1, enumNames(CauseSchema)],
  ["family of commands", familiesTable, 0, commandFamilies],
])("the manual has each %s, and no other", (_, text, column, names) => {
  expect(new Set(namesInColumn(text, column))).toEqual(new Set(names));
});

test("the page on the sandbox's network has each preset, with its hosts", () => {
  const documented = new Map();
  let preset = "";
  for (const [name, hosts] of rows(section("docs/sandbox-network.md", "Allowing a destination"))) {
    // A row with no name goes on from the one above.
    preset = name || preset;
    if (/^\w+$/.test(preset))
      documented.set(preset, [...(documented.get(preset) ?? []), ...hosts.split(", ")]);
  }
  expect(documented).toEqual(hostPresets);
});
