// Shows the characters that draw nothing, in a terminal and in a browser alike.

/** Controls other than tab and newline, and the marks that reorder what a terminal shows. */
export const controls = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Controls, format and bidi marks, blanks other than the space, and all else that draws nothing. */
const unseen = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]/gu;

const shortEscapes: Record<string, string> = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

function escapeOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code > 0xffff) return `\\u{${hex}}`;
  if (code > 0xff) return `\\u${hex.padStart(4, "0")}`;
  return shortEscapes[character] ?? `\\x${hex.padStart(2, "0")}`;
}

/** A command with nothing removed: what cannot be seen is an escape. Its lines and tabs stay. */
export function visibleCommand(command: string): string {
  return command.replace(unseen, (found) => (found === "\n" || found === "\t" ? found : escapeOf(found)));
}

/** The same for a path or a name, which stays on one line. */
export function visibleLine(text: string): string {
  return text.replace(unseen, escapeOf);
}

/** The words of a question, which may quote a command. Marks that scripts and emoji need stay as they are. */
export function visibleProse(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(controls, escapeOf);
}

/** JSON that means the same, and shows all of its characters in a terminal. It must have no line breaks. */
export function visibleJson(json: string): string {
  const unit = (half: string): string => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(unseen, (found) => found.split("").map(unit).join(""));
}
