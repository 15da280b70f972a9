import type { ReactNode } from "react";
import { isWritten, reviewMessage } from "../changes/comments.js";
import { useReview } from "../changes/review-draft.js";
import { useStore } from "../state/store.js";
import { messageDraft } from "./composer.js";

/** What was typed for a run that is gone, so that it can be copied. */
export function LeftDrafts({ sessionId }: { sessionId: string }): ReactNode {
  const message = useStore(messageDraft(sessionId));
  const review = useReview(sessionId);
  const hasReview = review.note.trim() !== "" || review.comments.some(isWritten);
  const drafts = { "Your unsent message": message, "Your unsent review": hasReview && reviewMessage(review) };
  return Object.entries(drafts).map(
    ([label, text]) =>
      text && (
        <div key={label} className="said outgoing">
          <p className="said-label">{label}</p>
          <p className="plain-text">{text}</p>
        </div>
      ),
  );
}
