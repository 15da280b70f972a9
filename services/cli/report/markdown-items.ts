import { EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import type { Item } from "../../shared/events/item.js";
import { shortPath } from "../../shared/wording/short-path.js";
import { commandLines } from "../questions/request-lines.js";
import { setText } from "../render/page.js";
import { createLook, type Look } from "../render/style.js";
import { dotted, figure, linesOf } from "../render/words.js";
import { endWords } from "../transcript/command.js";
import { blocks, code, fenced, prose } from "./markdown.js";

/** A block of code is not wrapped by its reader. */
export const markdownLook: Look = createLook({ colour: false, columns: 100 });

const cutNote = `*Cut after ${figure(limits.markdownTextLength)} characters. The event lines have all of it.*`;

/** What a person or the agent has said. One line reads as prose, and more keep their shape in a block. */
export function saidBlocks(speaker: string, whole: string): string[] {
  const text = whole.slice(0, limits.markdownTextLength);
  const cut = text.length < whole.length ? cutNote : "";
  const lines = linesOf(text.trim());
  if (lines.length === 0) return [];
  if (lines.length === 1) return blocks(`**${speaker}:** ${prose(text)}`, cut);
  const wrapped = setText(text, { margin: "", tone: "plain", wrap: true }, markdownLook);
  return blocks(`**${speaker}**`, fenced(wrapped), cut);
}

export interface ItemContext {
  cwd: string;
  /** What a check is for. */
  checkName?: string;
}

export function itemBlocks(item: Item, context: ItemContext): string[] {
  const shown = contentBlocks(item, context);
  const showsText = item.kind !== "toolCall" || item.status === EventStatus.FAILED;
  const isCut = [...item.capped].some((field) =>
    field === "text" ? showsText : field !== "input" && field !== "diffs",
  );
  return shown.length > 0 && isCut ? [...shown, ...blocks(cutNote)] : shown;
}

function contentBlocks(item: Item, { cwd, checkName = "Check" }: ItemContext): string[] {
  const { kind, status, text, exitCode } = item;
  const ending = status !== EventStatus.COMPLETED && endWords[status];
  const paths = item.paths.map((path) => code(shortPath(path, cwd))).join(", ");
  const failure = status === EventStatus.FAILED ? fenced([text]) : [];
  switch (kind) {
    case "assistantMessage":
      return saidBlocks(item.subagentId ? "Subagent" : "Agent", text);
    case "reasoning":
      return [];
    case "check":
    case "commandExecution": {
      const name = kind === "check" ? checkName : "Command";
      const passed = kind === "check" && !ending && "passed";
      const command = commandLines(item.command ?? "").map((line, at) => `${at === 0 ? "$" : " "} ${line}`);
      const heading = dotted(`**${name}**`, passed, ending, Boolean(exitCode) && `exit code ${exitCode}`);
      return blocks(heading, fenced([...command, text]));
    }
    case "fileChange":
      return blocks(dotted("**Edit**", paths, ending), failure);
    case "toolCall":
      return blocks(dotted("**Tool**", code(item.title || item.name || ""), paths, ending), failure);
    case "subagent":
      return blocks(dotted("**Subagent's work**", prose(item.title ?? ""), ending));
  }
}
