import { type Timestamp, timestampDate, timestampMs } from "@bufbuild/protobuf/wkt";
import { inert } from "../../shared/base/terminal-text.js";
import { span } from "../../shared/wording/figures.js";

export { counted, dotted, figure, money, nameOf, span } from "../../shared/wording/figures.js";

/** Untrusted text as one safe line. */
export function oneLine(text: string): string {
  return inert(text)
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

/** Untrusted text as safe lines, less the blank ones at its end. */
export function linesOf(text: string): string[] {
  const safe = inert(text).trimEnd();
  return safe === "" ? [] : safe.split("\n");
}

const wide =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

/** The columns that safe text takes, near enough for wrapping and aligning. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mark}/gu, "").replace(wide, "..")].length;
}

export function shorten(text: string, columns: number): string {
  // No character is wider than two columns, and measuring a long text is slow.
  if (2 * text.length <= columns || widthOf(text) <= columns) return text;
  let kept = "";
  for (const character of text) {
    if (widthOf(kept + character) >= columns) break;
    kept += character;
  }
  return `${kept}…`;
}

/** A time in UTC, and how far off it is. */
export function moment(time: Timestamp): string {
  const aheadMs = timestampMs(time) - Date.now();
  const distance = aheadMs > 0 ? `in ${span(aheadMs)}` : `${span(-aheadMs)} ago`;
  return `${timestampDate(time).toISOString().slice(0, 19)}Z (${distance})`;
}
