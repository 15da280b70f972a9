import type { FormEvent, ReactNode } from "react";
import { Decision, type Question, type StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { useAction } from "../api/use-action.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { submitOnCtrlEnter } from "../ui/keys.js";
import { Problem } from "../ui/states.js";
import { choicesOf, defaultOf, type Given, misfitOf, valuesOf } from "./answers.js";
import { answerDrafts, saveDraft } from "./drafts.js";
import { QuestionField } from "./question-field.js";
import { resolveRequest } from "./resolve.js";

export function AnswerForm({ request }: { request: StoredRequest }): ReactNode {
  const { requestId, questions } = request;
  const draft = useStore(answerDrafts).find((one) => one.requestId === requestId)?.given ?? {};
  const { run, isBusy, error } = useAction();
  const misfit = error === undefined ? undefined : misfitOf(questions, messageOf(error));
  const givenFor = (question: Question): Given =>
    Object.hasOwn(draft, question.id) ? (draft[question.id] as Given) : defaultOf(question);

  function submit(event: FormEvent): void {
    event.preventDefault();
    const values = Object.fromEntries(questions.map((one) => [one.id, valuesOf(one, givenFor(one))]));
    void run(() => resolveRequest(request, { values }));
  }

  return (
    <form className="stack" onSubmit={submit} onKeyDown={submitOnCtrlEnter}>
      {questions.map((question) => (
        <QuestionField
          key={question.id}
          question={question}
          given={givenFor(question)}
          onChange={(given) => saveDraft(request, { [question.id]: given })}
          problem={misfit?.id === question.id ? misfit.problem : undefined}
        />
      ))}
      {!misfit && <Problem error={error} />}
      <div className="actions">
        <Button kind="primary" type="submit" aria-disabled={isBusy}>
          {questions.length > 0 ? "Answer" : "Accept"}
        </Button>
        <Button
          aria-disabled={isBusy}
          onClick={() => run(() => resolveRequest(request, { decision: Decision.DECLINE }))}
        >
          Decline
        </Button>
      </div>
    </form>
  );
}

/** The runtime's own questions are one choice among a few, so each option is a button. */
export function ChoiceButtons({
  request,
  question,
}: {
  request: StoredRequest;
  question: Question;
}): ReactNode {
  const { run, isBusy, error } = useAction();
  return (
    <>
      <p className="asked">{visibleProse(question.question)}</p>
      <Problem error={error} />
      <div className="actions">
        {choicesOf(question).map(({ value, label, description }, at) => (
          <Button
            key={value}
            kind={at === 0 ? "primary" : "plain"}
            title={description || undefined}
            aria-disabled={isBusy}
            onClick={() => run(() => resolveRequest(request, { values: { [question.id]: [value] } }))}
          >
            {label}
          </Button>
        ))}
      </div>
    </>
  );
}
