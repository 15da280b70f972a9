import { expect, test } from "vitest";
import { limits } from "../../shared/base/limits.js";
import { createFreshLines } from "./fresh-lines.js";

/** A feed on a log whose lines all have one size. */
function rig(bytes = 10) {
  const fresh = createFreshLines();
  const stop = new AbortController();
  const feed = fresh.open("s", stop.signal);
  const lineAt = (seq) => ({ seq, kind: "reasoning", text: `${seq}`, bytes, offset: (seq - 1) * bytes });
  return {
    stop,
    feed,
    write: (seqs, id = "s") => fresh.publish(id, seqs.map(lineAt)),
    take: (afterSeq, lastSeq = 100) => feed.take(afterSeq, lastSeq).map(({ seq }) => seq),
  };
}

test("it gives the lines that follow a reader's place, once, and no further than it is asked", () => {
  const { write, take } = rig();
  write([3, 4]);
  write([5, 6]);
  write([7], "other");
  expect([take(1), take(3, 5), take(5, 5), take(5), take(6)]).toEqual([[], [4, 5], [], [6], []]);
});

test("it gives a chunk at a time, or one line if that is longer", () => {
  const halves = rig(limits.readChunkBytes / 2);
  halves.write([1, 2, 3]);
  expect([halves.take(0), halves.take(2)]).toEqual([[1, 2], [3]]);
  const long = rig(limits.readChunkBytes + 1);
  long.write([1, 2]);
  expect([long.take(0), long.take(1)]).toEqual([[1], [2]]);
});

test("it forgets what a slow reader has not taken, and serves it again once it has caught up", () => {
  const { write, take } = rig(limits.freshLinesBytes / 2);
  write([1, 2, 3]);
  write([4]);
  expect([take(0), take(2), take(3)]).toEqual([[], [], [4]]);
});

test.each(["abort", "close"])("it collects nothing after an %s", (how) => {
  const { write, take, stop, feed } = rig();
  if (how === "abort") stop.abort();
  else feed.close();
  write([1]);
  expect(take(0)).toEqual([]);
});
