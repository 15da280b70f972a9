import type { FormEvent, ReactNode } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleLine } from "../../shared/base/visible-text.js";
import { sendMessage } from "../api/outbox.js";
import { LineCode } from "../diff/line-code.js";
import { navigate, runPath } from "../state/address.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { submitOnCtrlEnter } from "../ui/keys.js";
import { commentKey, isWritten, linesInWords, reviewMessage } from "./comments.js";
import type { Review } from "./review-draft.js";

interface ReviewDialogProps {
  session: Session;
  review: Review;
  onClose(): void;
}

/** It lists every comment, also one whose line a newer result has changed. */
export function ReviewDialog({ session, review, onClose }: ReviewDialogProps): ReactNode {
  const message = reviewMessage(review);
  const comments = review.comments.filter(isWritten);

  function send(event: FormEvent): void {
    event.preventDefault();
    if (message === "") return;
    sendMessage(session, message);
    review.clear();
    navigate(runPath(session.sessionId));
  }

  return (
    <Dialog title="Request changes" onClose={onClose}>
      <form className="stack" onSubmit={send} onKeyDown={submitOnCtrlEnter}>
        <textarea
          rows={3}
          aria-label="What should change"
          placeholder="What should change?"
          value={review.note}
          onChange={({ target }) => review.setNote(target.value)}
        />
        {comments.length === 0 && (
          <p className="grey">To comment on a line, choose its number in the diff.</p>
        )}
        {comments.map((comment) => (
          <div key={commentKey(comment)} className="card">
            <div className="card-head">
              <code>
                {visibleLine(comment.path)}, {linesInWords(comment.lines)}
              </code>
              <Button kind="quiet" onClick={() => review.remove(comment)}>
                Delete
              </Button>
            </div>
            {comment.lines.map((line) => (
              <div key={`${line.oldNumber} ${line.newNumber}`} className={`line ${line.kind}`}>
                <LineCode line={line} hunk={{ header: "", lines: comment.lines }} path={comment.path} />
              </div>
            ))}
            <p className="plain-text card-text">{comment.text}</p>
          </div>
        ))}
        <div className="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" disabled={message === ""}>
            Send to the agent
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
