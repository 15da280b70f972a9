import { Trash2 } from "lucide-react";
import type { KeyboardEvent, MouseEvent, ReactNode } from "react";
import type { Hunk, Line } from "../diff/hunks.js";
import { LineCode } from "../diff/line-code.js";
import { IconButton } from "../ui/button.js";
import { type Comment, commentKey, lineKey, linesInWords } from "./comments.js";
import type { Review } from "./review-draft.js";

interface LineRowProps {
  path: string;
  hunk: Hunk;
  /** One line, or the two that face each other. */
  cells: (Line | undefined)[];
  /** The keys of the lines that a comment is about. */
  commented: ReadonlySet<string>;
  review: Review;
  onPick(line: Line, event: MouseEvent): void;
}

export function LineRow({ path, hunk, cells, commented, review, onPick }: LineRowProps): ReactNode {
  const keys = new Set(cells.flatMap((line) => (line ? [lineKey(path, line)] : [])));
  const below = review.comments.filter((comment) => keys.has(commentKey(comment)));

  function cell(line: Line | undefined, side?: "old" | "new"): ReactNode {
    if (line === undefined) return <div className="line blank" />;
    const isCommented = commented.has(lineKey(path, line));
    return (
      <div className={`line ${line.kind}${isCommented ? " commented" : ""}`}>
        <button
          type="button"
          className="numbers"
          aria-label={`Comment on ${linesInWords([line])}`}
          title="Comment on this line. With Shift, on all from the last one."
          data-stop={side === "old" && line.kind === "same" ? undefined : true}
          onClick={(event) => onPick(line, event)}
        >
          {side !== "new" && <span>{line.oldNumber}</span>}
          {side !== "old" && <span>{line.newNumber}</span>}
        </button>
        <LineCode line={line} hunk={hunk} path={path} />
      </div>
    );
  }

  return (
    <>
      {cells.length === 1 ? (
        cell(cells[0])
      ) : (
        <div className="pair">
          {cell(cells[0], "old")}
          {cell(cells[1], "new")}
        </div>
      )}
      {below.map((comment) => (
        <CommentBox key={commentKey(comment)} comment={comment} review={review} />
      ))}
    </>
  );
}

function CommentBox({ comment, review }: { comment: Comment; review: Review }): ReactNode {
  const about = linesInWords(comment.lines);
  return (
    <div className="comment">
      <textarea
        rows={1}
        aria-label={`Your comment on ${about}`}
        placeholder={`Comment on ${about}. It is saved as you type; Request changes sends it.`}
        onKeyDown={returnToLine}
        data-comment={commentKey(comment)}
        value={comment.text}
        onChange={({ target }) => review.put({ ...comment, text: target.value })}
      />
      <IconButton icon={Trash2} label="Delete the comment" onClick={() => review.remove(comment)} />
    </div>
  );
}

function returnToLine(event: KeyboardEvent): void {
  const isDone = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
  if (isDone) event.currentTarget.closest("[data-index]")?.querySelector<HTMLElement>("[data-stop]")?.focus();
}
