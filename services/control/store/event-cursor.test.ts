import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { ReadEventsRequestSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { inWindows, readEventPage } from "../../shared/listing/event-pages.js";
import { createBackwardCursor } from "./event-cursor.js";

const folder = mkdtempSync(join(tmpdir(), "jaah-backwards-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Every seventh is a plan. */
const linesOf = (lengths) =>
  lengths.map((length, at) =>
    JSON.stringify({ v: 1, seq: at + 1, kind: at % 7 === 0 ? "plan" : "other", text: "é".repeat(length) }),
  );

function fromFile(lines) {
  const path = join(folder, "events.jsonl");
  const synced = lines.map((line) => `${line}\n`).join("");
  writeFileSync(path, `${synced}{"not":"synced`);
  return () => createBackwardCursor(path, { seq: lines.length, bytes: Buffer.byteLength(synced) });
}

function fromStream(lines) {
  return () =>
    inWindows(async function* (afterSeq) {
      for (let at = Number(afterSeq); at < lines.length; at += 64) yield { lines: lines.slice(at, at + 64) };
    });
}

function readerOf(source, lines) {
  const open = source(lines);
  return (request) =>
    readEventPage(
      { lastSeq: lines.length, linesUpTo: open() },
      create(ReadEventsRequestSchema, { verbatim: true, ...request }),
    );
}

describe.each([
  ["a file", fromFile],
  ["a stream", fromStream],
])("reading %s backwards", (_, source) => {
  test("gives every wanted line once, in pages within their bounds, whatever the lines' lengths", async () => {
    const length = fc.oneof(
      { weight: 60, arbitrary: fc.nat(900) },
      { weight: 1, arbitrary: fc.nat(300_000) },
    );
    const lengths = fc.array(length, { maxLength: 300, size: "max" });
    const kinds = fc.constantFrom([], ["plan"]);
    const property = fc.asyncProperty(
      lengths,
      fc.integer({ min: 40, max: 1000 }),
      kinds,
      async (all, pageSize, kinds) => {
        const lines = linesOf(all);
        const read = readerOf(source, lines);
        const got = [];
        let beforeSeq = 0n;
        do {
          const page = await read({ beforeSeq, pageSize, kinds });
          expect(page.lastSeq).toBe(beforeSeq === 0n ? BigInt(lines.length) : beforeSeq - 1n);
          expect(page.lines.length).toBeLessThanOrEqual(pageSize);
          if (page.lines.length > 1)
            expect(Buffer.byteLength(page.lines.join(""))).toBeLessThanOrEqual(limits.pageBytes);
          got.unshift(...page.lines);
          beforeSeq = page.nextBeforeSeq;
        } while (beforeSeq > 0n);
        return got.join() === lines.filter((_, at) => kinds.length === 0 || at % 7 === 0).join();
      },
    );
    const examples = [
      [[], 40, []],
      [[1, limits.pageBytes, 1], 40, []],
    ];
    await fc.assert(property, { seed: 16, numRuns: 8, examples, endOnFailure: true });
  });

  test("a search for a kind stops at its bound, and says where to go on", async () => {
    const read = readerOf(source, linesOf(Array(10).fill(limits.eventScanBytes / 16)));
    expect(await read({ kinds: ["usage"] })).toEqual({ lines: [], nextBeforeSeq: 3n, lastSeq: 10n });
  });

  test("a cursor may be at either end, but not past the log", async () => {
    const read = readerOf(source, linesOf([1, 1]));
    expect(await read({ beforeSeq: 1n })).toEqual({ lines: [], nextBeforeSeq: 0n, lastSeq: 0n });
    expect((await read({ beforeSeq: 3n })).lines).toHaveLength(2);
    expect(await read({ beforeSeq: 4n }).catch(reasonOf)).toBe("CURSOR_AHEAD");
  });
});

test("a page ends at a damaged line, and the next one names it", async () => {
  const read = readerOf(fromFile, linesOf([1, 1, 1, 1]).with(1, "garbage"));
  expect(await read({})).toMatchObject({ lines: { length: 2 }, nextBeforeSeq: 3n });
  await expect(read({ beforeSeq: 3n })).rejects.toThrow("is damaged at line 2");
});
