// The parser takes quadratic time or worse on deep nesting and on many marks in one block.

const deepNesting = /^(?:[ \t]{0,8}(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){12}|^[ \t]{60,200}[-+*>\d]/m;

const marks = /[*_~`[\]<>|]|^[ \t]{0,60}(?:[-+]|\d{1,9}[.)])[ \t]/gm;

/** As much as one block of a thousand marks. */
const greatestCost = 1000 ** 2;

/** Whether a text can be parsed without freezing the page. Any other shows plain. */
export function isCheapMarkdown(text: string): boolean {
  const counts = text.split("\n\n").map((block) => block.match(marks)?.length ?? 0);
  const all = counts.reduce((sum, count) => sum + count, 0);
  const cost = counts.reduce((sum, count) => sum + count ** 2, 0);
  return all <= 4000 && cost <= greatestCost && !deepNesting.test(text);
}
