import { Check, GitMerge, MessageSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import { RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { landingLine } from "../../shared/wording/standing.js";
import { useAction } from "../api/use-action.js";
import { ConfirmRefusal, ConfirmUnsent, useUnsentComments } from "../requests/gate-confirmations.js";
import { resolveRequest } from "../requests/resolve.js";
import { useRequests } from "../requests/use-requests.js";
import { Button } from "../ui/button.js";
import { Problem } from "../ui/states.js";
import { isWritten } from "./comments.js";
import { LandDialog } from "./land-dialog.js";
import type { RunDiff } from "./load-diff.js";
import { ReviewDialog } from "./review-dialog.js";
import type { Review } from "./review-draft.js";

interface VerdictsProps {
  session: Session;
  diff: RunDiff;
  review: Review;
  onChange(): void;
}

/** What a reviewer can do with the result that is on the screen. */
export function Verdicts({ session, diff, review, onChange }: VerdictsProps): ReactNode {
  const { sessionId, landing } = session;
  const result = diff.worktree?.result ?? "";
  const hasEnded = session.state === SessionState.ENDED;
  const { open } = useRequests(sessionId);
  // The list of requests may be older than the session, and Land must never answer a gate.
  const gate = hasEnded ? undefined : open?.find(({ origin }) => origin === RequestOrigin.GATE);
  const [dialog, setDialog] = useState<"review" | "land" | "refuse" | "unsent">();
  const approving = useAction();
  const comments = review.comments.filter(isWritten).length;
  const unsent = useUnsentComments(sessionId);

  function close(): void {
    setDialog(undefined);
    onChange();
  }

  function answerGate(value: string): void {
    if (gate)
      void approving.run(() => resolveRequest(gate, { values: { gate: [value] }, result }).finally(onChange));
  }

  const accept = (): void => (gate ? answerGate("approve") : setDialog("land"));
  const acceptUnlessUnsent = (): void => (unsent > 0 ? setDialog("unsent") : accept());

  return (
    <>
      <div className="actions">
        {landing && <span className="state green">{landingLine(landing)}</span>}
        {gate && (
          <Button kind="quiet" onClick={() => setDialog("refuse")}>
            Do not merge
          </Button>
        )}
        <Button icon={MessageSquare} onClick={() => setDialog("review")}>
          Request changes {comments > 0 && <span className="count">{comments}</span>}
        </Button>
        {gate && (
          <Button kind="primary" icon={Check} aria-disabled={approving.isBusy} onClick={acceptUnlessUnsent}>
            Approve
          </Button>
        )}
        {hasEnded && diff.files.length > 0 && (
          <Button kind={landing ? "plain" : "primary"} icon={GitMerge} onClick={acceptUnlessUnsent}>
            Land
          </Button>
        )}
      </div>
      <Problem error={approving.error} />
      {dialog === "review" && <ReviewDialog session={session} review={review} onClose={close} />}
      {dialog === "land" && <LandDialog session={session} result={result} onClose={close} />}
      {dialog === "refuse" && <ConfirmRefusal onConfirm={() => answerGate("do-not-merge")} onClose={close} />}
      {dialog === "unsent" && <ConfirmUnsent count={unsent} onConfirm={accept} onClose={close} />}
    </>
  );
}
