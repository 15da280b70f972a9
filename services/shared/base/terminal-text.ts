import { stripVTControlCharacters } from "node:util";
import { controls } from "./visible-text.js";

export { visibleCommand, visibleJson, visibleLine, visibleProse } from "./visible-text.js";

/** Untrusted text, made safe to write to a terminal. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(controls, "");
}
