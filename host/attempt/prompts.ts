import { create } from "@bufbuild/protobuf";
import { type ContentBlock, ContentBlockSchema } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { Supervision } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { Decision, RequestOrigin, type StoredRequest } from "../../gen/jaah/runtime/v1/request_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import { authorityOf, type Destination } from "../../services/shared/sandbox/destination.js";
import {
  askedDestination,
  type HostAnswer,
  hostAnswerOf,
} from "../../services/shared/sandbox/host-question.js";
import { isAllowed } from "./allowances.js";
import type { CheckFailure } from "./state-types.js";

export const nudgeText =
  "Your turn has ended, and your task is still open. If it is done, call the task_complete tool with a summary. " +
  "If it cannot be done, call task_fail. If you need a person, call input_request. Otherwise, go on with it.";

export function textBlock(text: string): ContentBlock {
  return create(ContentBlockSchema, { block: { case: "text", value: text } });
}

/** The prompt that tells an agent what became of its `input_request`, or of a call that outlived its attempt. */
export function answerText(request: StoredRequest): string {
  const { requestId, origin, decision, message, questions, answers } = request;
  if (origin === RequestOrigin.PERMISSION) return permissionText(request);
  const destination = askedDestination(request);
  if (destination) return connectionText(destination, hostAnswerOf(request));
  // The agent saw its form cancelled, and was never told the request's id.
  const isForm = origin === RequestOrigin.ELICITATION;
  const subject = isForm
    ? "Your question, which was cut off while it waited for a person,"
    : `Your request ${requestId}`;
  const asked = isForm && message ? [`You had asked: ${message}`] : [];
  if (decision !== Decision.ACCEPT) {
    const fate = decision === Decision.DECLINE ? "was declined" : "got no answer";
    return [`${subject} ${fate}. Go on with your own best judgement, or say why you cannot.`, ...asked].join(
      "\n\n",
    );
  }
  const pairs = questions.map(({ id, question, header }) => {
    const values = Object.hasOwn(answers, id) ? answers[id]?.values : undefined;
    return `Q: ${question || header}\nA: ${values?.join(", ") || "(no answer)"}`;
  });
  return [`${subject} has been answered.`, ...asked, ...pairs].join("\n\n");
}

function permissionText(request: StoredRequest): string {
  const { command, name } = request.toolCall ?? {};
  const verdict = isAllowed(request)
    ? "A person has now allowed it, once. Make exactly that call again, and go on."
    : "It was not allowed. Go on without it, or say why you cannot.";
  return `This call of yours had to wait for approval, and was not run:\n\n${command ?? name ?? "(unnamed)"}\n\n${verdict}`;
}

function connectionText(destination: Destination, answer: HostAnswer): string {
  const verdict =
    answer === "once" || answer === "session"
      ? `A person has now allowed it${answer === "once" ? ", once" : ""}. Run what needed it again, and go on.`
      : "It was not allowed. Go on without it, or say why you cannot.";
  return `A connection to ${authorityOf(destination)} had to wait for approval, and was cut off. ${verdict}`;
}

/** A failed command in one sentence. */
export function failureSentence({ command, problem }: CheckFailure): string {
  const start = command.slice(0, limits.namedCommandLength).toWellFormed();
  return `${JSON.stringify(start === command ? command : `${start}…`)} ${problem}`;
}

/** The prompt that sends a failed check back to the agent. */
export function repairText({ command, problem, outputTail }: CheckFailure, supervision: Supervision): string {
  const then = supervision === Supervision.TASK ? "call task_complete again" : "end your turn";
  return [
    `Your work was checked, and is not done. This command ${problem}:`,
    command,
    outputTail.trim() === "" ? "It printed nothing." : `The end of its output:\n\n${outputTail.trimEnd()}`,
    `Fix the cause, and then ${then}. The checks will run again.`,
  ].join("\n\n");
}

/** A message as events show it. */
export function textOf(content: ContentBlock[]): string {
  const parts = content.map(({ block }) => {
    if (block.case === "resource") return `[${block.value.name || block.value.uri}](${block.value.uri})`;
    return block.case === "text" ? block.value : "[image]";
  });
  return parts.join("\n\n");
}
