import { hash } from "node:crypto";

const longestKept = 128;

/** What identifies an agent's id or other text, in a form that is safe to keep: itself, or its digest if it is long. */
export function shortId(id: string): string {
  return id.length <= longestKept ? id : digestOf(id);
}

export function digestOf(text: string): string {
  return text === "" ? "" : hash("sha256", text, "base64");
}
