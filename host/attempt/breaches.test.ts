import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { createBreachLog } from "./breaches.js";

function after(given, counts) {
  const warnings = [];
  const log = createBreachLog(given, (reason, message) => warnings.push(`${reason}: ${message}`));
  for (const count of counts) log.update({ oomKills: 0, memoryLimitHits: 0, refusedForks: 0, ...count });
  return { warnings, notes: log.notes() };
}

const killed = (count) => ({ oomKills: count, memoryLimitHits: count });

test.each([
  ["nothing", [{}], [], []],
  ["a limit that was met with no kill", [{ memoryLimitHits: 1 }], [], []],
  [
    "each new kill, once",
    [killed(1), killed(1), killed(3)],
    [/^out_of_memory: .*killed 1 process at the run's limit of 1G/, /killed 2 processes/],
    [/killed 3 processes/],
  ],
  ["a kill that was not for the run's limit", [{ oomKills: 1 }], [/the machine/], [/the machine/]],
  [
    "the first refused fork",
    [{ refusedForks: 2 }, { refusedForks: 9 }],
    [/^process_limit: .*limit of 50 \(--max-processes\)$/],
    [/9 times$/],
  ],
])("a run tells of %s", (_, counts, warnings, notes) => {
  const matching = (patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
  expect(after({ memory: "1G", maxProcesses: 50 }, counts)).toEqual({
    warnings: matching(warnings),
    notes: matching(notes),
  });
});

test("a flood of kills has a bounded number of events, and the note counts them all", () => {
  const { warnings, notes } = after(
    { memory: "1G" },
    Array.from({ length: 500 }, (_, index) => killed(index + 1)),
  );
  expect([warnings.length, notes]).toEqual([
    limits.resourceWarnings,
    [expect.stringContaining("500 processes")],
  ]);
});
