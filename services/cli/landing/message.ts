import { type Session, TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { inert } from "../../shared/base/terminal-text.js";
import { fenceAround } from "../../shared/wording/quoting.js";
import type { Work } from "./outcome.js";

const subjectLength = 72;

/**
 * A completed task's summary gives both parts. Otherwise the prompt is the better subject, since a last message
 * is often no more than "Done."
 */
export function wordsOf({ sessionId, task, title, finalMessage }: Session): Pick<Work, "subject" | "body"> {
  const summary = task?.state === TaskState.COMPLETED ? plain(task.summary) : "";
  const [firstLine = "", ...rest] = (summary || plain(title)).split("\n");
  const heading = firstLine.replace(/^#+\s/, "").replace(/\s+/g, " ").trim();
  const subject = shortened(heading) || `Land session ${sessionId}`;
  if (summary === "") return { subject, body: plain(task?.summary ?? finalMessage) };
  return { subject, body: subject === heading ? rest.join("\n").replace(/^\n+/, "") : summary };
}

/** The user's own message, whose first line is the subject however long it is. */
export function ownWords(message: string): Pick<Work, "subject" | "body" | "hasOwnWords"> {
  const [subject = "", ...rest] = message.trim().split(/\r?\n/);
  return { subject, body: rest.join("\n").replace(/^\n+/, ""), hasOwnWords: true };
}

function plain(text = ""): string {
  const kept = text.length > limits.commitBodyLength ? `${text.slice(0, limits.commitBodyLength)}…` : text;
  const lines = inert(kept.replace(/\r\n?/g, "\n")).split("\n");
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

/** The first sentence if it fits, else the words that do. */
function shortened(line: string): string {
  const characters = [...line];
  if (characters.length <= subjectLength) return line;
  const start = characters.slice(0, subjectLength - 1).join("");
  return /^(.{20,}?)\. /.exec(start)?.[1] ?? `${start.replace(/ \S*$/, "")}…`;
}

export function joinWords({ subject, body }: Pick<Work, "subject" | "body">): string {
  return [subject, body].filter(Boolean).join("\n\n");
}

/** The trailers come last, where no summary can forge them. A later landing finds its earlier ones by them. */
export function commitMessage({ sessionId, result, subject, body }: Work): string {
  const trailers = `Jaah-Session: ${sessionId}\nJaah-Result: ${result}`;
  return `${joinWords({ subject, body })}\n\n${trailers}\n`;
}

/** The result that a commit with this message has landed, if it is one of this session's. */
export function resultNamedIn(message: string, sessionId: string): string | undefined {
  const lastParagraph = message.trimEnd().split("\n\n").at(-1) ?? "";
  const [, session, result] =
    /^Jaah-Session: (.+)\nJaah-Result: ([0-9a-f]{40,64})$/m.exec(lastParagraph) ?? [];
  return session === sessionId ? result : undefined;
}

/** In a fence, an agent's words mention nobody, close no issue and load no image. */
export function pullRequestBody({ sessionId, result, subject, body }: Work): string {
  const text = body || subject;
  const fence = fenceAround(text);
  return `${fence}text\n${text}\n${fence}\n\nSession \`${sessionId}\`, result \`${result}\`.\n`;
}
