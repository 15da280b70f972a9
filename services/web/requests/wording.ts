import {
  Decision,
  type Question,
  RequestOrigin,
  type StoredRequest,
} from "../../../gen/jaah/runtime/v1/request_pb.js";
import { visibleCommand, visibleProse } from "../../shared/base/visible-text.js";
import { wordingOf } from "../../shared/events/wording.js";

/** What a stored request and its event have in common. */
type Request = Pick<
  StoredRequest,
  "origin" | "message" | "questions" | "toolCall" | "decision" | "answers" | "actor"
>;

const kinds: Partial<Record<RequestOrigin, string>> = {
  [RequestOrigin.GATE]: "Gate",
  [RequestOrigin.PERMISSION]: "Permission",
  [RequestOrigin.NETWORK]: "Network",
};

export function kindOfRequest({ origin }: Request): string {
  return kinds[origin] ?? "Question";
}

/** What is asked, as plain text. */
export function requestSummary({ message, questions, toolCall }: Request): string {
  const words = new Set([message.trim(), ...questions.map(wordingOf)]);
  return [...[...words].map(visibleProse), visibleCommand(toolCall?.command ?? "")]
    .filter(Boolean)
    .join("\n");
}

function labelOf(question: Question | undefined, given: string): string {
  return question?.options.find(({ value }) => value === given)?.label ?? given;
}

export function resolutionOf({ decision, answers, questions, actor }: Request): string {
  // A local user is known only by a number.
  const by = actor && !actor.startsWith("uid:") ? ` by ${actor}` : "";
  if (decision === Decision.DECLINE) return visibleProse(`Declined${by}`);
  if (decision === Decision.CANCEL) return "Cancelled without an answer";
  const given = Object.entries(answers).map(([id, { values }]) => {
    const question = questions.find((one) => one.id === id);
    return `${questions.length > 1 ? `${id}=` : ""}${values.map((value) => labelOf(question, value)).join(", ")}`;
  });
  return visibleProse(given.length === 0 ? `Accepted${by}` : `Answered${by}: ${given.join("; ")}`);
}
