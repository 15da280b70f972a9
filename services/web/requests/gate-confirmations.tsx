// What is asked before a verdict, on a gate's card and over the diff alike.
import type { ReactNode } from "react";
import { counted } from "../../shared/wording/figures.js";
import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { Confirm } from "../ui/confirm.js";

interface Asking {
  onConfirm(): void;
  onClose(): void;
}

/** How many comments of a run's review have been written and not sent. */
export function useUnsentComments(sessionId: string): number {
  const { comments, note } = useStore(
    saved(`review.${sessionId}`, { comments: [] as { text: string }[], note: "" }),
  );
  return [note, ...comments.map(({ text }) => text)].filter((text) => text.trim() !== "").length;
}

export function ConfirmUnsent({ count, ...asking }: Asking & { count: number }): ReactNode {
  return (
    <Confirm
      title={`You have ${counted(count, "unsent comment")}`}
      action="Go on without sending"
      {...asking}
    >
      The agent has not seen your review. To send it, choose Request changes over the diff.
    </Confirm>
  );
}

export function ConfirmRefusal(asking: Asking): ReactNode {
  return (
    <Confirm title="Refuse this work?" action="Refuse it" {...asking}>
      The run ends as failed. Its transcript and its work stay.
    </Confirm>
  );
}
