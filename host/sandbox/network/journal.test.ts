import { expect, test, vi } from "vitest";
import { limits } from "../../../services/shared/base/limits.js";
import { createJournal } from "./journal.js";

function journalOf(entries) {
  const normaliser = { network: vi.fn(), warn: vi.fn() };
  const journal = createJournal(normaliser);
  for (const [port, is, reason] of entries) journal.add({ host: "a.example", port }, { is, reason });
  const told = normaliser.network.mock.calls.map(([{ port, reason }]) => `${port} ${reason}`);
  return { told, warnings: normaliser.warn.mock.calls, notes: journal.notes() };
}

test("a destination is told once for each thing that became of it", () => {
  const refusals = ["unanswered", "unanswered", "declined"].map((reason) => [1, "denied", reason]);
  const uses = ["once", "once", "session", "listed"].map((reason) => [1, "allowed", reason]);
  expect(journalOf([...refusals, ...uses]).told).toEqual([
    "1 unanswered",
    "1 declined",
    "1 once",
    "1 session",
  ]);
});

test("a flood of refusals is counted, and hides no connection that was made", () => {
  const flood = Array.from({ length: limits.networkEvents + 3 }, (_, port) => [
    port,
    "denied",
    "not_allowed",
  ]);
  const { told, warnings, notes } = journalOf([...flood, [443, "allowed", "listed"]]);
  expect(told.slice(limits.networkEvents)).toEqual(["443 listed"]);
  expect(warnings[0][0]).toBe("too_many_destinations");
  expect(notes).toEqual(["3 further connections from the sandbox were denied, and have no event"]);
});
