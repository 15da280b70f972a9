import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { type Comment, commentKey, type ReviewDraft } from "./comments.js";

export interface Review extends ReviewDraft {
  /** Adds a comment, or replaces the one under the same line. */
  put(comment: Comment): void;
  remove(comment: Comment): void;
  setNote(note: string): void;
  clear(): void;
}

const blank: ReviewDraft = { comments: [], note: "" };

/** The review of a run that has not been sent. Each keystroke is saved. */
export function useReview(sessionId: string): Review {
  const store = saved(`review.${sessionId}`, blank);
  const change = (news: Partial<ReviewDraft>): void => store.set({ ...store.get(), ...news });
  const without = (comment: Comment): Comment[] =>
    store.get().comments.filter((other) => commentKey(other) !== commentKey(comment));
  return {
    ...useStore(store),
    put: (comment) => change({ comments: [...without(comment), comment] }),
    remove: (comment) => change({ comments: without(comment) }),
    setNote: (note) => change({ note }),
    clear: () => store.set(blank),
  };
}
