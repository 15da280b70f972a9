import type { MouseEvent, ReactNode } from "react";
import {
  RequestOrigin,
  type StoredRequest,
  type ToolCallRef,
} from "../../../gen/jaah/runtime/v1/request_pb.js";
import { visibleCommand, visibleLine, visibleProse } from "../../shared/base/visible-text.js";
import { runPath } from "../state/address.js";
import { Moment } from "../ui/facts.js";
import { Link } from "../ui/link.js";
import { AnswerForm, ChoiceButtons } from "./answer-form.js";
import { GateForm } from "./gate-form.js";
import { useClickGuard } from "./use-click-guard.js";
import { kindOfRequest } from "./wording.js";

/** An open request with its context, to be answered in place. */
export function RequestCard({ request, namesRun }: { request: StoredRequest; namesRun: boolean }): ReactNode {
  const { sessionId, title, origin, message, questions, toolCall, openedAt } = request;
  const card = useClickGuard();
  const kind = kindOfRequest(request);
  const isFromRuntime = origin === RequestOrigin.PERMISSION || origin === RequestOrigin.NETWORK;
  const hasOwnMessage =
    message.trim() !== "" && !questions.some(({ question }) => question.trim() === message.trim());

  function form(): ReactNode {
    if (origin === RequestOrigin.GATE) return <GateForm request={request} />;
    if (isFromRuntime && questions[0]) return <ChoiceButtons request={request} question={questions[0]} />;
    return <AnswerForm request={request} />;
  }

  return (
    <article
      ref={card}
      className="request"
      aria-label={`${kind} of ${sessionId}`}
      tabIndex={-1}
      data-stop
      onClickCapture={ignoreSecondClick}
    >
      <header>
        <span className="state yellow">{kind}</span>
        {namesRun && (
          <Link to={runPath(sessionId)} className="request-run">
            {visibleProse(title || sessionId)}
          </Link>
        )}
        {namesRun && <span className="id">{sessionId}</span>}
        <Moment time={openedAt} />
      </header>
      {toolCall && <Call call={toolCall} />}
      {/* Markdown would hide or alter a part of what is asked. */}
      {hasOwnMessage && (
        <p className="plain-text">{isFromRuntime ? visibleCommand(message) : visibleProse(message)}</p>
      )}
      {form()}
    </article>
  );
}

function Call({ call: { name, command, paths } }: { call: ToolCallRef }): ReactNode {
  const lines = [command ? visibleCommand(command) : visibleLine(name ?? ""), ...paths.map(visibleLine)];
  const text = lines.filter(Boolean).join("\n");
  return text && <pre className="call">{text}</pre>;
}

/** An answered card makes way for the next, which the rest of a double click would answer unread. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}
