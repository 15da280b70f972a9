import type { Question } from "../../../gen/jaah/runtime/v1/request_pb.js";

/** All the words of a question. Some agents ask in its header, and put only a label in its text. */
export function wordingOf({ id, header, question }: Question): string {
  const title = header.trim();
  const text = question.trim();
  if (text.toLowerCase().includes(title.toLowerCase())) return text || id;
  if (title.includes(text)) return title;
  return /[.?!:]$/.test(title) ? `${title} (${text})` : `${title}: ${text}`;
}

/** A sentence for entries of a worktree's `unsaved`, which has more than work that is missing. */
export function resultFault(...problems: string[]): string {
  return `the result has a fault: ${problems.join("; ")}`;
}
