import { useVirtualizer } from "@tanstack/react-virtual";
import { Folder } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { visibleLine } from "../../shared/base/visible-text.js";
import { ChangedLines } from "../ui/facts.js";
import { VirtualRows } from "../ui/virtual-rows.js";
import type { ChangedFile } from "./load-diff.js";
import type { TreeEntry } from "./tree.js";

interface FileTreeProps {
  entries: TreeEntry[];
  files: ChangedFile[];
  current?: ChangedFile;
  onPick(file: ChangedFile): void;
}

export function FileTree({ entries, files, current, onPick }: FileTreeProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 28,
    overscan: 10,
    paddingStart: 8,
    paddingEnd: 8,
  });
  const currentAt = entries.findIndex(({ path }) => path === current?.stat.path);
  useEffect(() => {
    if (currentAt >= 0) list.scrollToIndex(currentAt);
  }, [list, currentAt]);

  function show(at: number): ReactNode {
    const { path, name, depth, index = -1 } = entries[at] as TreeEntry;
    const file = files[index];
    const line = {
      className: "tree-entry",
      title: visibleLine(path),
      style: { paddingLeft: 8 + 14 * depth },
    };
    const label = <span className="tree-name">{visibleLine(name)}</span>;
    if (file === undefined) {
      return (
        <div {...line}>
          <Folder aria-hidden />
          {label}
        </div>
      );
    }
    return (
      <button
        type="button"
        {...line}
        aria-current={file === current || undefined}
        onClick={() => onPick(file)}
      >
        {label}
        {!file.stat.binary && <ChangedLines stat={file.stat} />}
      </button>
    );
  }

  return (
    <nav className="file-tree" aria-label="Changed files">
      <div className="scroller" ref={scroller}>
        <VirtualRows list={list}>{show}</VirtualRows>
      </div>
    </nav>
  );
}
