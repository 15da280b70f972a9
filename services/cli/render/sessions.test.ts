import { create, fromJson } from "@bufbuild/protobuf";
import { timestampFromMs, ValueSchema } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { SessionSchema, SessionState, TaskState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { sessionDetails } from "./session-details.js";
import { screenOfSessions } from "./session-screen.js";
import { sessionTable } from "./sessions.js";
import { createLook } from "./style.js";

const look = createLook({ colour: false });
const hoursAgo = (hours) => timestampFromMs(Date.now() - hours * 3_600_000);
const session = (fields) =>
  create(SessionSchema, { sessionId: "s1", createdAt: hoursAgo(5), updatedAt: hoursAgo(2), ...fields });
const shown = (fields) => sessionDetails(session(fields), look).join("\n");

test("a list and a description give the last activity, and a watched table, which would not keep up, does not", () => {
  expect(sessionTable([session({})], look).join("\n")).toMatch(/AGE +ACTIVE .*\n.* 5h0m +2h0m ago /);
  expect(shown({})).toMatch(/\nLast activity +\S+Z \(2h0m ago\)/);
  expect(screenOfSessions([session({})], 24, look).join("\n")).not.toContain("ago");
});

test("a description gives the model and the options, and an agent's value forges no line", () => {
  expect(shown({ model: "big", options: { effort: "high", mode: "a\nb=c" } })).toMatch(
    /\nModel +big\nOptions +effort=high\n +mode=a b=c\n/,
  );
});

test("a description gives each note once, and why a session is parked", () => {
  const ended = { state: SessionState.ENDED, message: "done (killed: make)", notes: ["killed: make"] };
  expect(shown(ended)).toMatch(/ · done\nNotes +killed: make\n/);
  const message = "Overloaded (retry 1 of 2 is at noon)";
  expect(shown({ state: SessionState.PARKED, message })).toContain(`parked · ${message}\n`);
});

test("a description shows what cannot be seen in a path as escapes, and a path forges no line", () => {
  const text = shown({ cwd: "/a\x1b]0;b\x07", worktree: { changedPaths: ["c\nd\u200f"] } });
  expect(text).toContain(String.raw`/a\x1b]0;b\x07`);
  expect(text).toContain(String.raw`c\nd\u200f`);
});

test.each([
  [{ startedBy: "uid:7" }, /\nStarted by +uid:7\n/],
  [
    { state: SessionState.QUEUED, queuePosition: 3, batchId: "b" },
    /queued · number 3 in its batch's queue\n/,
  ],
  [{ state: SessionState.WAITING }, /waiting \(released\) · it has given up its slot/],
  [{ state: SessionState.WAITING, hostPid: 9 }, /State +waiting\n/],
  [
    { state: SessionState.RUNNING, task: { state: TaskState.CHECKING } },
    /running \(checking\)\n[\s\S]*Checks +due\n/,
  ],
  [{ verified: false }, /\nChecks +not passed\n/],
  [{ result: fromJson(ValueSchema, { a: "\x9b" }) }, /\nResult +\{"a":"\\u009b"\}\n/],
  [{ workTime: { seconds: 90n } }, /\nWorked +1m30s\n/],
  [
    { worktree: { branch: "b", head: "h", result: "r", uncommitted: true } },
    /Branch +b · h · it lacks the uncommitted/,
  ],
  [
    { worktree: { unsaved: ["lib"], notes: ["no hooks"] } },
    /Branch +none\nNot saved +lib\nWorktree notes +no hooks\n/,
  ],
  [{ worktree: {}, landing: { kind: 2, target: "main", commit: "c" } }, /\nLanded +squash · main · c\n/],
])("a description says where a session and its work stand (%#)", (fields, line) => {
  expect(shown(fields)).toMatch(line);
});

test("a list has columns for checks and changes only if a session has any", () => {
  expect(sessionTable([session({})], look)[0]).not.toMatch(/CHECKS|CHANGES/);
  const stat = { files: 1, insertions: 2n };
  const lines = sessionTable([session({ verified: true, stat, landing: {} }), session({})], look);
  expect(lines.join("\n")).toMatch(/CHECKS +CHANGES .*\n.* passed +\+2 -0 landed .*\n.* - +- +- +5h/);
});

test("a list says which sessions are in a sandbox, if any is", () => {
  expect(sessionTable([session({})], look)[0]).not.toContain("SANDBOX");
  const lines = sessionTable([session({ sandbox: true }), session({})], look);
  expect(lines.join("\n")).toMatch(/AGENT +SANDBOX +AGE .*\n.* yes +5h.*\n.* no +5h/);
});
