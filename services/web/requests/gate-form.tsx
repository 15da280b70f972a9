import { Check, TriangleAlert } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import type { Review, StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { visibleLine } from "../../shared/base/visible-text.js";
import { resultFault } from "../../shared/events/wording.js";
import { counted } from "../../shared/wording/figures.js";
import { sendMessage } from "../api/outbox.js";
import { useAction } from "../api/use-action.js";
import { changesPath, navigate, runPath } from "../state/address.js";
import { useStore } from "../state/store.js";
import { showToast } from "../state/toast.js";
import { Button } from "../ui/button.js";
import { ChangedLines } from "../ui/facts.js";
import { submitOnCtrlEnter } from "../ui/keys.js";
import { Link } from "../ui/link.js";
import { Problem, sentence } from "../ui/states.js";
import { answerDrafts, dropDraft, saveDraft } from "./drafts.js";
import { ConfirmRefusal, ConfirmUnsent, useUnsentComments } from "./gate-confirmations.js";
import { resolveRequest } from "./resolve.js";

export function GateForm({ request }: { request: StoredRequest }): ReactNode {
  const { requestId, sessionId, review } = request;
  const typed = useStore(answerDrafts).find((one) => one.requestId === requestId)?.given.gate?.typed ?? "";
  const [isWriting, setWriting] = useState(typed !== "");
  const [asking, ask] = useState<"refuse" | "unsent">();
  const unsent = useUnsentComments(sessionId);
  const { run, isBusy, error } = useAction();

  function answer(value: string): void {
    void run(() =>
      resolveRequest(request, { values: { gate: [value] }, result: review?.result }).catch(
        announceChangedResult,
      ),
    );
  }

  /** A gate whose files have changed is withdrawn, and takes this form with it. */
  function announceChangedResult(failure: unknown): never {
    if (reasonOf(failure) === "RESULT_CHANGED") showToast(`Not approved: ${messageOf(failure)}.`);
    throw failure;
  }

  /** A steer reopens the task, and withdraws the gate. */
  function requestChanges(event: FormEvent): void {
    event.preventDefault();
    if (typed.trim() === "") return;
    sendMessage({ sessionId, state: SessionState.WAITING }, typed);
    dropDraft(requestId);
    navigate(runPath(sessionId));
  }

  return (
    <form className="stack" onSubmit={requestChanges} onKeyDown={submitOnCtrlEnter}>
      {review && <ReviewFacts sessionId={sessionId} review={review} />}
      {unsent > 0 && (
        <Link to={changesPath(sessionId)} className="yellow">
          {counted(unsent, "unsent comment")} on its diff
        </Link>
      )}
      {asking === "refuse" && (
        <ConfirmRefusal onConfirm={() => answer("do-not-merge")} onClose={() => ask(undefined)} />
      )}
      {asking === "unsent" && (
        <ConfirmUnsent count={unsent} onConfirm={() => answer("approve")} onClose={() => ask(undefined)} />
      )}
      {isWriting && (
        <textarea
          aria-label="What should change"
          placeholder="What should change?"
          // biome-ignore lint/a11y/noAutofocus: a click has just asked for this field
          autoFocus={typed === ""}
          value={typed}
          onChange={({ target }) => saveDraft(request, { gate: { chosen: [], typed: target.value } })}
        />
      )}
      <Problem error={error} />
      {isWriting ? (
        <div className="actions" key="writing">
          <Button kind="primary" type="submit" disabled={typed.trim() === ""}>
            Send to the agent
          </Button>
          <Button onClick={() => setWriting(false)}>Back</Button>
        </div>
      ) : (
        <div className="actions">
          <Button
            kind="primary"
            aria-disabled={isBusy}
            onClick={() => (unsent > 0 ? ask("unsent") : answer("approve"))}
          >
            Approve
          </Button>
          <Button onClick={() => setWriting(true)}>Request changes</Button>
          <Button
            kind="quiet"
            title="The work is refused. The run fails."
            aria-disabled={isBusy}
            onClick={() => ask("refuse")}
          >
            Do not merge
          </Button>
        </div>
      )}
    </form>
  );
}

function ReviewFacts({ sessionId, review }: { sessionId: string; review: Review }): ReactNode {
  const { stat, result, checks, verified, unsaved } = review;
  return (
    <ul className="review-facts">
      {stat && (
        <li>
          <Link to={changesPath(sessionId)}>{counted(stat.files, "file")} changed</Link>
          <ChangedLines stat={stat} />
          {result && <span className="id">result {result.slice(0, 12)}</span>}
        </li>
      )}
      {checks.map((command) => (
        <li key={command}>
          {verified ? (
            <Check aria-hidden className="green" />
          ) : (
            <TriangleAlert aria-hidden className="yellow" />
          )}
          <code>{visibleLine(command)}</code>
          <span className="grey">{verified ? "passed" : "passed, but files have changed since"}</span>
        </li>
      ))}
      {unsaved.map((problem) => (
        <li key={problem} className="yellow">
          {sentence(resultFault(problem))}
        </li>
      ))}
    </ul>
  );
}
