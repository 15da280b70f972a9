import type { Command } from "commander";
import { FleetNodeSchema } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { isRemote } from "../connection/connect.js";
import { nodeTable } from "../render/fleet.js";
import { lookOf } from "../render/style.js";
import { UsageError } from "../terminal/exit.js";
import { note, printJson, printLines } from "../terminal/output.js";

export function addNodes(program: Command): void {
  program.command("nodes").description("list the nodes of the fleet").addOption(formatFlag()).action(nodes);
}

async function nodes({ format }: FormatFlag, command: Command): Promise<void> {
  if (isRemote(command)) throw new UsageError("nodes asks NATS, and takes no --server");
  const { listNodes } = await import("../fleet/open.js");
  const found = await listNodes();
  if (format === "json") return printJson(FleetNodeSchema, found);
  if (found.length === 0) return note("No node has been heard from.");
  await printLines(nodeTable(found, lookOf(process.stdout)));
  for (const { name, problem } of found) if (problem !== undefined) note(`Node ${name}: ${problem}`);
}
