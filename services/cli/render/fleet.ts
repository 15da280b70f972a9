import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { FleetNode } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { labelText } from "../../shared/fleet/labels.js";
import type { Look } from "./style.js";
import { type Cell, table } from "./table.js";
import { span } from "./words.js";

export function nodeTable(nodes: FleetNode[], look: Look): string[] {
  const rows = nodes.map((node): Cell[] => {
    const { name, runs, seenAt, version } = node;
    const { node: _, ...labels } = node.labels;
    return [
      name,
      stateOf(node),
      runs ? `${runs.live + runs.queued}/${runs.max}` : "-",
      seenAt ? `${span(Math.max(0, Date.now() - timestampMs(seenAt)))} ago` : "-",
      version,
      labelText(labels),
    ];
  });
  return table(
    ["NODE", "STATE", "RUNS", "SEEN", "VERSION", "LABELS"].map((title) => ({ title })),
    rows,
    look,
  );
}

function stateOf({ reachable, stopped, problem }: FleetNode): Cell {
  if (!reachable) return { text: stopped ? "stopped" : "unreachable", tone: "red" };
  return problem === undefined ? { text: "up", tone: "green" } : { text: "failing", tone: "red" };
}
