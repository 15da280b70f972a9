import { FilePen } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { type Diff, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Item } from "../../shared/events/item.js";
import { counted } from "../../shared/wording/figures.js";
import { shortPath } from "../../shared/wording/short-path.js";
import { hunksBetween } from "../diff/hunks.js";
import { LineCode } from "../diff/line-code.js";
import { Output } from "../text/output.js";
import { ChangedLines } from "../ui/facts.js";
import { Ending } from "./entry.js";

const firstLines = 16;
const linesPerClick = 1000;

const verbs: Record<string, string> = { delete: "Delete ", move: "Move " };

export function FileChange({
  item,
  cwd,
  isMarked,
}: {
  item: Item;
  cwd: string;
  isMarked: boolean;
}): ReactNode {
  const bare = item.paths.filter((path) => !item.diffs.some((diff) => diff.path === path));
  const isDone = item.status === EventStatus.COMPLETED;
  return (
    <div className="card">
      {(bare.length > 0 || !isDone || item.diffs.length === 0) && (
        <div className="card-head">
          <FilePen aria-hidden />
          <code>
            {verbs[item.toolKind ?? ""]}
            {bare.map((path) => shortPath(path, cwd)).join(", ") || "Edit"}
          </code>
          <Ending item={item} />
        </div>
      )}
      {item.diffs.map((diff, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a path may have several diffs, and the list only grows
        <FileDiff key={at} diff={diff} cwd={cwd} isMarked={isMarked} />
      ))}
      {(!isDone || isMarked) && <Output text={item.text} />}
    </div>
  );
}

/** It has no line numbers, since an agent's diff may be of a fragment. */
function FileDiff({ diff, cwd, isMarked }: { diff: Diff; cwd: string; isMarked: boolean }): ReactNode {
  const [more, setMore] = useState(0);
  const hunks = useMemo(() => hunksBetween(ended(diff.oldText), ended(diff.newText)), [diff]);
  const lines = hunks?.flatMap((hunk) => hunk.lines.map((line) => ({ hunk, line }))) ?? [];
  const count = (kind: string): number => lines.filter(({ line }) => line.kind === kind).length;
  const shown = lines.slice(0, (isMarked ? linesPerClick : firstLines) + more);
  return (
    <>
      <div className="card-head">
        <FilePen aria-hidden />
        <code>{shortPath(diff.path, cwd)}</code>
        {hunks ? (
          <ChangedLines stat={{ insertions: count("added"), deletions: count("removed") }} />
        ) : (
          "too large to compare"
        )}
      </div>
      {shown.map(({ hunk, line }, at) => (
        <div
          key={`${line.oldNumber} ${line.newNumber}`}
          className={`line ${line.kind} ${at > 0 && line === hunk.lines[0] ? "after-gap" : ""}`}
        >
          <LineCode line={line} hunk={hunk} path={diff.path} />
        </div>
      ))}
      {shown.length < lines.length && (
        <button type="button" className="unfold" onClick={() => setMore(more + linesPerClick)}>
          Show {counted(Math.min(linesPerClick, lines.length - shown.length), "more line")}
        </button>
      )}
    </>
  );
}

/** A fragment seldom ends in a newline, and that is no news. */
function ended(text = ""): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
