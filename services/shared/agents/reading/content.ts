import { at, listAt, stringAt } from "../../base/json.js";
import type { FileDiff } from "./reader.js";

/** An ACP content block as text. A block that is no text gets a short form, and a link keeps its URI. */
export function blockText(block: unknown): string | undefined {
  const type = stringAt(block, "type");
  if (type === "text" || type === undefined) return stringAt(block, "text");
  const uri = stringAt(block, "uri") ?? stringAt(block, "resource", "uri");
  const label = stringAt(block, "name") ?? `${type} ${stringAt(block, "mimeType") ?? ""}`.trim();
  const link = uri === undefined || uri.startsWith("data:") ? `[${label}]` : `[${label}](${uri})`;
  const embedded = stringAt(block, "resource", "text");
  return embedded === undefined ? link : `${link}\n${embedded}`;
}

/** Blocks as one text in which each starts a line, or undefined if none has any. */
export function blocksText(blocks: unknown[]): string | undefined {
  const texts = blocks.flatMap((block) => blockText(block) ?? []);
  if (texts.length === 0) return undefined;
  return texts
    .map((text, index) => (index === texts.length - 1 || text.endsWith("\n") ? text : `${text}\n`))
    .join("");
}

/** The text of a message's chunk. Empty if it has none. */
export function chunkText(chunk: unknown): string {
  return stringAt(chunk, "content", "text") ?? "";
}

/** The text in a tool call's `content`. */
export function contentText(frame: unknown): string | undefined {
  return blocksText(listAt(frame, "content").map((entry) => at(entry, "content")));
}

/** The diffs in a tool call's `content`. */
export function contentDiffs(frame: unknown): FileDiff[] {
  return listAt(frame, "content").flatMap((entry) => {
    const path = stringAt(entry, "path");
    if (at(entry, "type") !== "diff" || path === undefined) return [];
    const isNew = at(entry, "_meta", "kind") === "add";
    const oldText = isNew ? undefined : stringAt(entry, "oldText");
    return [{ path, oldText, newText: stringAt(entry, "newText") ?? "" }];
  });
}
