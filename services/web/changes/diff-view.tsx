import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { visibleLine } from "../../shared/base/visible-text.js";
import type { Hunk, Line } from "../diff/hunks.js";
import { ChangedLines } from "../ui/facts.js";
import { useKeys, useStops } from "../ui/keys.js";
import { useNarrow } from "../ui/use-narrow.js";
import { VirtualRows } from "../ui/virtual-rows.js";
import { commentKey, isWritten, lineKey, linesBetween } from "./comments.js";
import { changeOf, type DiffRow, diffRows, type Layout } from "./diff-rows.js";
import { FileTree } from "./file-tree.js";
import { LineRow } from "./line-row.js";
import type { ChangedFile } from "./load-diff.js";
import type { Review } from "./review-draft.js";
import { treeOf } from "./tree.js";

interface DiffViewProps {
  files: ChangedFile[];
  layout: Layout;
  review: Review;
}

export function DiffView({ files, layout, review }: DiffViewProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const lastPicked = useRef<Line>(undefined);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const isNarrow = useNarrow();
  const tree = useMemo(() => treeOf(files.map(({ stat }) => stat.path)), [files]);
  const ordered = useMemo(() => tree.flatMap(({ index = -1 }) => files[index] ?? []), [tree, files]);
  const rows = useMemo(() => diffRows(ordered, layout, folded), [ordered, layout, folded]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: useCallback((index: number) => (rows[index]?.kind === "file" ? 52 : 20), [rows]),
    overscan: 10,
    paddingEnd: 32,
  });
  const current = rows[list.range?.startIndex ?? 0]?.file;
  const commented = new Set(
    review.comments.flatMap(({ path, lines }) => lines.map((line) => lineKey(path, line))),
  );

  function showFile(file: ChangedFile | undefined): void {
    if (file)
      list.scrollToIndex(
        rows.findIndex((row) => row.file === file),
        { align: "start" },
      );
  }

  const step = (by: number): void => showFile(ordered[ordered.indexOf(current as ChangedFile) + by]);
  useKeys({ "]": () => step(1), "[": () => step(-1) });
  useStops();

  function toggle(path: string): void {
    setFolded(new Set(folded.has(path) ? [...folded].filter((other) => other !== path) : [...folded, path]));
  }

  function comment(path: string, hunk: Hunk, line: Line, extend: boolean): void {
    const from = extend && hunk.lines.includes(lastPicked.current as Line) ? lastPicked.current : line;
    const fresh = { path, lines: linesBetween(hunk, from ?? line, line), text: "" };
    const key = commentKey(fresh);
    const earlier = review.comments.find((other) => commentKey(other) === key);
    lastPicked.current = line;
    flushSync(() => {
      for (const other of review.comments) if (!isWritten(other)) review.remove(other);
      review.put(earlier && !extend ? earlier : { ...fresh, text: earlier?.text ?? "" });
    });
    scroller.current?.querySelector<HTMLElement>(`[data-comment="${CSS.escape(key)}"]`)?.focus();
  }

  function show(index: number): ReactNode {
    const row = rows[index] as DiffRow;
    const { path } = row.file.stat;
    if (row.kind === "file")
      return <FileHead file={row.file} isOpen={!folded.has(path)} onToggle={() => toggle(path)} />;
    if (row.kind === "note") return <p className="diff-note">{row.text}</p>;
    const { hunk, cells } = row;
    return (
      <LineRow
        {...{ path, hunk, cells, commented, review }}
        onPick={(line, event) => comment(path, hunk, line, event.shiftKey)}
      />
    );
  }

  return (
    <div className="diff-view">
      {isNarrow ? (
        <select
          aria-label="Changed files"
          value={ordered.indexOf(current as ChangedFile)}
          onChange={({ target }) => showFile(ordered[Number(target.value)])}
        >
          {ordered.map(({ stat }, at) => (
            <option key={stat.path} value={at}>
              {visibleLine(stat.path)}
            </option>
          ))}
        </select>
      ) : (
        <FileTree entries={tree} files={files} current={current} onPick={showFile} />
      )}
      <div className="scroller diff" ref={scroller}>
        <VirtualRows list={list}>{show}</VirtualRows>
      </div>
    </div>
  );
}

function FileHead({
  file,
  isOpen,
  onToggle,
}: {
  file: ChangedFile;
  isOpen: boolean;
  onToggle(): void;
}): ReactNode {
  const { path, oldPath, binary } = file.stat;
  return (
    <h2 className="file-head">
      <button type="button" aria-expanded={isOpen} onClick={onToggle}>
        <ChevronRight aria-hidden className="chevron" />
        <code>{visibleLine(oldPath === undefined ? path : `${oldPath} → ${path}`)}</code>
        <span className="grey">{changeOf(file)}</span>
        {!binary && <ChangedLines stat={file.stat} />}
      </button>
    </h2>
  );
}
