import { type ReactNode, useCallback, useState } from "react";
import { reasonOf } from "../../shared/base/errors.js";
import { operator } from "../api/clients.js";
import { retrying } from "../api/repeat.js";
import { useAction } from "../api/use-action.js";
import { useLoad } from "../api/use-load.js";
import { navigate } from "../state/address.js";
import { showToast } from "../state/toast.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Notice, Problem, sentence } from "../ui/states.js";
import { useReview } from "./review-draft.js";

interface DiscardDialogProps {
  sessionId: string;
  onClose(): void;
}

export function DiscardDialog({ sessionId, onClose }: DiscardDialogProps): ReactNode {
  const trial = useLoad(useCallback(() => operator.removeSession({ sessionId, dryRun: true }), [sessionId]));
  const { run, isBusy, error } = useAction();
  const review = useReview(sessionId);
  const loss = trial.data?.keptBecause;
  const [retries] = useState(() => new AbortController());

  function cancel(): void {
    retries.abort();
    onClose();
  }

  async function discard(): Promise<void> {
    // It is forced only past a loss that the dialog has named.
    const remove = () => operator.removeSession({ sessionId, force: loss !== undefined });
    const { removed, keptBecause, leftOver } = await retrying(remove, retries.signal).catch((error) => {
      // A call whose reply was lost has removed it.
      if (reasonOf(error) === "SESSION_NOT_FOUND")
        return { removed: true, keptBecause: undefined, leftOver: [] };
      throw error;
    });
    if (!removed) {
      trial.reload();
      throw new Error(`it was kept: ${keptBecause}`);
    }
    review.clear();
    showToast([`${sessionId} is discarded.`, ...leftOver.map(sentence)].join(" "));
    navigate("/");
  }

  return (
    <Dialog title="Discard this run?" onClose={cancel}>
      <p>Its transcript, its worktree and its result are removed for good.</p>
      {/* The rest is advice for a terminal. */}
      {loss && <Notice>{sentence(loss.replace(/[;:.] [^;:.]*`jaah .*/s, ""))}</Notice>}
      <Problem error={error ?? trial.error} />
      <div className="actions">
        <Button onClick={cancel}>Cancel</Button>
        <Button kind="danger" disabled={!trial.data} aria-disabled={isBusy} onClick={() => run(discard)}>
          Discard for good
        </Button>
      </div>
    </Dialog>
  );
}
