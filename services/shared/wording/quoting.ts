/** For markdown: more backticks than the text has in a row, so that it cannot close them. */
export function ticksAround(text: string, fewest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(fewest, longest + 1));
}

/** What opens and closes a block of code that holds the text. */
export function fenceAround(text: string): string {
  return ticksAround(text, 3);
}

/** One word for a shell, in quotes if it needs them. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
