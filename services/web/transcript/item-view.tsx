import { toJsonString } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { Bot, Lightbulb, ListChecks, Terminal, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { CheckPhase, type Event, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { visibleCommand, visibleProse } from "../../shared/base/visible-text.js";
import type { Item } from "../../shared/events/item.js";
import { shortPath } from "../../shared/wording/short-path.js";
import { Markdown } from "../text/markdown.js";
import { Output } from "../text/output.js";
import { Ending, Fold, Note } from "./entry.js";
import { FileChange } from "./file-change.js";

export interface ItemProps {
  item: Item;
  event: Event;
  cwd: string;
  /** A link or a search has led here, so nothing is folded. */
  isMarked: boolean;
}

export function ItemView(props: ItemProps): ReactNode {
  const { item, isMarked } = props;
  switch (item.kind) {
    case "assistantMessage":
      return <Markdown text={item.text} />;
    case "reasoning":
      return (
        <Fold
          icon={Lightbulb}
          isOpen={isMarked}
          summary={item.status === EventStatus.IN_PROGRESS ? "Thinking…" : "Thought"}
        >
          {() => <Markdown text={item.text} />}
        </Fold>
      );
    case "commandExecution":
    case "check":
      return <Command {...props} />;
    case "fileChange":
      return <FileChange item={item} cwd={props.cwd} isMarked={isMarked} />;
    case "toolCall":
      return <Tool {...props} />;
    case "subagent":
      return (
        <Note icon={Bot}>
          Subagent <strong>{visibleProse(item.title ?? "")}</strong> <Ending item={item} />
        </Note>
      );
  }
}

function Command({ item, event: { data }, isMarked }: ItemProps): ReactNode {
  const phase = data.case === "check" ? data.value.phase : undefined;
  const hasPassed = phase === CheckPhase.VERIFY && item.status === EventStatus.COMPLETED;
  return (
    <div className="card">
      <div className="card-head">
        {phase === undefined ? <Terminal aria-hidden /> : <ListChecks aria-hidden />}
        {phase !== undefined && <strong>{phase === CheckPhase.SETUP ? "Set-up" : "Check"}</strong>}
        <code>{visibleCommand(item.command ?? "")}</code>
        {hasPassed ? <span className="ending green">passed</span> : <Ending item={item} />}
      </div>
      <Output text={item.text} isWhole={isMarked} />
    </div>
  );
}

/** What a tool returned is for the agent, and shows at once only if it failed. */
function Tool({ item, cwd, isMarked }: ItemProps): ReactNode {
  const title = visibleCommand(item.title || item.name || "A tool");
  const paths = item.paths.slice(0, 20).map((path) => shortPath(path, cwd));
  const summary = (
    <>
      {[title, ...paths.filter((path) => !title.includes(path))].join("  ")} <Ending item={item} />
    </>
  );
  if (!item.input && item.text === "") return <Note icon={Wrench}>{summary}</Note>;
  return (
    <Fold icon={Wrench} summary={summary} isOpen={isMarked || item.status === EventStatus.FAILED}>
      {() => (
        <div className="card">
          {item.input && <Output text={toJsonString(ValueSchema, item.input, { prettySpaces: 2 })} isWhole />}
          <Output text={item.text} isWhole={isMarked} />
        </div>
      )}
    </Fold>
  );
}
