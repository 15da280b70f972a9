// The exporter gives its caller only an error or none. The rest of a reply must be read from what it logs.

export interface ExportNotes {
  /** As the collector claims. It may be any number. */
  rejectedSpans?: number;
  retryAfterMs?: number;
  /** The reply was a success, but from something that serves web pages, such as a login. */
  isWebPage?: boolean;
}

/** What one line of the exporter's log tells. */
export function notesIn(words: unknown[]): ExportNotes {
  const text = words.filter((word) => typeof word === "string").join(" ");
  const [, rejected] = /"rejectedSpans":"?(\d+)/.exec(text) ?? [];
  if (rejected !== undefined) return { rejectedSpans: Number(rejected) };
  const [, pause] = /^Export retry time (\d+)ms exceeds/.exec(text) ?? [];
  if (pause !== undefined) return { retryAfterMs: Number(pause) };
  // Any other reply that cannot be read passes: some collectors take the spans and answer in a wrong format.
  const isMarkup = (word: unknown): boolean =>
    word instanceof Uint8Array && /^\s*</.test(Buffer.from(word.subarray(0, 1024)).toString());
  const isWebPage = /^Failed to parse .*Unexpected token '?</.test(text) || words.some(isMarkup);
  return isWebPage ? { isWebPage } : {};
}
