import { OnDenied, type Sandbox } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { visibleLine } from "../../shared/base/terminal-text.js";

/** One line for each thing that it allows. */
export function sandboxLines({
  readOnly,
  writable,
  readable,
  allowHost,
  allowPort,
  onDenied,
}: Sandbox): string[] {
  const lists = {
    "also writes": writable,
    "also reads": readable,
    reaches: allowHost,
    "has the node's ports": allowPort,
  };
  return [
    readOnly ? "its folders are read-only" : "writes its folders",
    ...Object.entries(lists).flatMap(([verb, list]) =>
      list.length > 0 ? visibleLine(`${verb} ${list.join(", ")}`) : [],
    ),
    onDenied === OnDenied.ASK ? "asks about other hosts" : "refuses other hosts",
  ];
}
