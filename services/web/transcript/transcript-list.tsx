import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useCallback,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";

import { Button } from "../ui/button.js";
import { VirtualRows } from "../ui/virtual-rows.js";
import type { FeedView } from "./feed.js";
import { markWords } from "./mark-words.js";
import { RowView } from "./row-view.js";
import type { Row } from "./rows.js";
import { endThreshold, useFollowing } from "./use-following.js";

interface TranscriptListProps {
  view: FeedView;
  cwd: string;
  /** The `seq` of the row to show and mark. Without one it follows the end. */
  at?: number;
  found: string;
  /** Grows with each jump, so that one to the marked row scrolls back to it. */
  jumps: number;
  /** Kept up to date for the feed. */
  readerAtEnd: RefObject<boolean>;
  onJump(seq: number, words: string): void;
  onJumpToEnd(): void;
}

/** How near to an end of the window the next page is read. */
const rowsAhead = 20;

export function TranscriptList({
  view,
  cwd,
  at,
  found,
  jumps,
  readerAtEnd,
  onJump,
  onJumpToEnd,
}: TranscriptListProps): ReactNode {
  const { rows, hasEarlier, hasLater } = view;
  const scroller = useRef<HTMLDivElement>(null);
  const [isPlaced, setPlaced] = useState(false);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: () => 64,
    overscan: 8,
    paddingStart: 12,
    paddingEnd: 16,
    anchorTo: "end",
    followOnAppend: !hasLater,
    scrollEndThreshold: endThreshold,
  });
  const marked =
    at === undefined
      ? -1
      : Math.max(
          0,
          rows.findLastIndex(({ seq }) => seq <= at),
        );

  // biome-ignore lint/correctness/useExhaustiveDependencies: the marked row's index moves as pages come
  useLayoutEffect(() => {
    function onSettled(): void {
      setPlaced(true);
      const row = scroller.current?.querySelector("[aria-current]");
      const first = row && markWords(row, found);
      const below =
        (first?.getBoundingClientRect().bottom ?? 0) -
        (scroller.current?.getBoundingClientRect().bottom ?? 0);
      if (below > 0) scroller.current?.scrollBy(0, below + 100);
    }
    if (marked >= 0) list.scrollToIndex(marked, { align: "start", onSettled });
    else if (!isPlaced) list.scrollToEnd({ onSettled });
    return () => void CSS.highlights?.delete("found");
  }, [at, found, jumps]);

  const { startIndex = 0, endIndex = 0 } = list.range ?? {};
  useEffect(() => {
    if (!isPlaced && rows.length > rowsAhead) return;
    if (startIndex < rowsAhead) view.loadEarlier();
    if (endIndex > rows.length - rowsAhead) view.loadLater();
  }, [view, rows, startIndex, endIndex, isPlaced]);

  const isFollowing = useFollowing(scroller, at === undefined, (follows) => {
    // With a row marked the reader has asked for that one, wherever the list stands meanwhile.
    if (follows && !hasLater && at === undefined && !list.isAtEnd(1)) list.scrollToEnd();
  });
  const isAtEnd = !hasLater && ((isFollowing && at === undefined) || list.isAtEnd());
  useEffect(() => {
    readerAtEnd.current = isAtEnd;
  });

  function jumpToEnd(): void {
    onJumpToEnd();
    list.scrollToEnd();
  }

  /** The browser would stop at the end of what is loaded, or sooner as rows are measured. */
  function goToAnEnd(event: KeyboardEvent): void {
    if (event.key !== "Home" && event.key !== "End") return;
    event.preventDefault();
    if (event.key === "End") jumpToEnd();
    else if (hasEarlier) onJump(1, "");
    else list.scrollToOffset(0);
  }

  return (
    <div className="transcript">
      <div
        className="scroller"
        ref={scroller}
        role="log"
        onKeyDown={goToAnEnd}
        aria-label="Transcript"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        tabIndex={0}
        aria-busy={hasEarlier && startIndex === 0}
      >
        <div className="column reading">
          <VirtualRows list={list}>
            {(index) => <RowView row={rows[index] as Row} cwd={cwd} isMarked={index === marked} />}
          </VirtualRows>
        </div>
      </div>
      {!isAtEnd && (
        <div className="jump">
          <Button icon={ArrowDown} onClick={jumpToEnd}>
            Jump to the end
          </Button>
        </div>
      )}
    </div>
  );
}
