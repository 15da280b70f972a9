// From what a person has chosen and typed to what AnswerRequest takes. Whether it fits is for the service to say.
import {
  Decision,
  type Question,
  type StoredRequest,
  ValueType,
} from "../../../gen/jaah/runtime/v1/request_pb.js";

import { visibleProse } from "../../shared/base/visible-text.js";

export interface Given {
  chosen: string[];
  typed: string;
}

export interface Choice {
  value: string;
  label: string;
  description: string;
}

const yesOrNo: Choice[] = [
  { value: "true", label: "Yes", description: "" },
  { value: "false", label: "No", description: "" },
];

export function choicesOf({ options, valueType }: Question): Choice[] {
  if (options.length === 0 && valueType === ValueType.BOOLEAN) return yesOrNo;
  return options.map(({ label, value, description }) => ({ value: value || label, label, description }));
}

export function takesText(question: Question): boolean {
  return question.allowFreeText || choicesOf(question).length === 0;
}

/** What a form shows before it is touched. */
export function defaultOf(question: Question): Given {
  const isChoice = (given: string): boolean => choicesOf(question).some(({ value }) => value === given);
  const typed = question.default
    .filter((given) => !isChoice(given))
    .map(visibleProse)
    .join("\n");
  return { chosen: question.default.filter(isChoice), typed };
}

/** Own words take the place of a single choice. For a multi-select, each line is one more value. */
export function valuesOf({ multiSelect }: Question, { chosen, typed }: Given): string[] {
  if (multiSelect) return [...chosen, ...typed.split("\n").filter((line) => line.trim() !== "")];
  return typed.trim() === "" ? chosen : [typed];
}

/** The question that a refusal of the service names, and what it says of it. */
export function misfitOf(
  questions: Question[],
  message: string,
): { id: string; problem: string } | undefined {
  for (const { id } of questions) {
    const start = `question ${JSON.stringify(id)}: `;
    if (message.startsWith(start)) return { id, problem: message.slice(start.length) };
  }
  return undefined;
}

/** An answer as it went to the service. */
export interface Sent {
  decision: Decision;
  /** By question id. */
  values: Record<string, string[]>;
}

/** Whether a request was resolved with this answer. The service fills in defaults, and respells labels and numbers. */
export function isResolvedWith({ decision, questions, answers }: StoredRequest, sent: Sent): boolean {
  if (decision !== sent.decision) return false;
  if (decision !== Decision.ACCEPT) return true;
  return questions.every((question) => {
    const given = sent.values[question.id] ?? [];
    const stored = answers[question.id]?.values ?? [];
    return spelling(question, given.length > 0 ? given : question.default) === spelling(question, stored);
  });
}

function spelling(question: Question, values: string[]): string {
  const isNumber = question.valueType === ValueType.NUMBER || question.valueType === ValueType.INTEGER;
  const choices = choicesOf(question);
  const spelt = values.map((given) => {
    const choice =
      choices.find(({ value }) => value === given) ?? choices.find(({ label }) => label === given);
    return choice?.value ?? (isNumber ? String(Number(given)) : given);
  });
  return JSON.stringify([...new Set(spelt)].sort());
}
