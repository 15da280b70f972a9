import { type ReactNode, useCallback, useEffect } from "react";
import { Decision } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { operator } from "../api/clients.js";
import { sendMessage } from "../api/outbox.js";
import { useAction } from "../api/use-action.js";
import { useLoad } from "../api/use-load.js";
import { navigate, runPath } from "../state/address.js";
import { Button } from "../ui/button.js";
import { Link } from "../ui/link.js";
import { Problem } from "../ui/states.js";
import { isResolvedWith } from "./answers.js";
import { type AnswerDraft, dropDraft, wordsOf } from "./drafts.js";
import { readRequest } from "./stored.js";
import { requestSummary, resolutionOf } from "./wording.js";

/** Says what became of a request while a person was answering it, and keeps their words. */
export function LateAnswer({ draft }: { draft: AnswerDraft }): ReactNode {
  const { requestId, sessionId, sent } = draft;
  const { data: request, error } = useLoad(
    useCallback(async () => (await readRequest(sessionId, requestId)) ?? null, [sessionId, requestId]),
  );
  const action = useAction();
  const words = wordsOf(draft);
  const wasUsed = Boolean(request && sent && isResolvedWith(request, sent));
  useEffect(() => {
    if (wasUsed) dropDraft(requestId);
  }, [wasUsed, requestId]);
  // Another tab may know of a request before this one does.
  const isOpen = request?.decision === Decision.UNSPECIFIED;
  if (wasUsed || isOpen || (request === undefined && error === undefined)) return null;

  async function sendAsMessage(): Promise<void> {
    const { session } = await operator.getSession({ sessionId });
    if (session) sendMessage(session, words);
    dropDraft(requestId);
    navigate(runPath(sessionId));
  }

  return (
    <article className="request late" aria-label={`Resolved request of ${sessionId}`} tabIndex={-1} data-stop>
      <header>
        <span className="state grey">Already resolved</span>
        <Link to={runPath(sessionId)} className="request-run">
          {sessionId}
        </Link>
      </header>
      {request && <p className="plain-text">{requestSummary(request)}</p>}
      <p role="status">{request && <strong>{resolutionOf(request)}</strong>}</p>
      {words !== "" && <p className="grey">Your answer was not used. Here it is:</p>}
      {words !== "" && <pre className="call">{words}</pre>}
      <Problem error={error ?? action.error} />
      <div className="actions">
        {words !== "" && <Button onClick={() => action.run(sendAsMessage)}>Send it as a message</Button>}
        <Button kind="quiet" onClick={() => dropDraft(requestId)}>
          Dismiss
        </Button>
      </div>
    </article>
  );
}
