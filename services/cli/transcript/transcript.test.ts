import { create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  Cause,
  CheckPhase,
  ErrorClass,
  EventSchema,
  EventStatus,
  Next,
  Outcome,
  TurnOrigin,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Decision, RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { createLook } from "../render/style.js";
import { createTranscript } from "./transcript.js";

const { IN_PROGRESS, COMPLETED, FAILED } = EventStatus;
const piped = createLook({ colour: false });
const narrow = createLook({ colour: false, columns: 40 });
const seeded = { seed: 7, numRuns: 200 };

let seq = 0n;
const event = (kind, status, value, envelope = {}) =>
  create(EventSchema, { seq: ++seq, itemId: kind, status, data: { case: kind, value }, ...envelope });
const delta = (text, envelope?) => event("assistantMessage", IN_PROGRESS, { delta: text }, envelope);
const whole = (text, rest = {}, envelope?) =>
  event("assistantMessage", COMPLETED, { text, ...rest }, envelope);
const command = (status, value, itemId = "c") => event("commandExecution", status, value, { itemId });

function render(events, look = piped, recalled = []) {
  const transcript = createTranscript({ look, cwd: "/work" });
  for (const earlier of recalled) transcript.recall(earlier);
  return events.map(transcript.render).join("") + transcript.finish();
}

function cut(text, points) {
  const edges = [0, ...points.map((point) => point % (text.length + 1)).sort((a, b) => a - b), text.length];
  return edges.slice(1).map((end, index) => text.slice(edges[index], end));
}

test("a message shows as it streams, and the final event adds only what the deltas lacked", () => {
  const transcript = createTranscript({ look: piped, cwd: "/" });
  const shown = [delta("Hel"), delta("lo, wor"), whole("Hello, world.")].map(transcript.render);
  expect(shown).toEqual(["● Hel", "lo, wor", "ld.\n"]);
});

test("however a text is cut into deltas and parts, it reads the same", () => {
  const piece = fc.constantFrom("a", "bc", " ", "\n", "\r\n", "\x1b[31m", "\x1b]0;title\x07", "é");
  const texts = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  const points = fc.array(fc.nat(), { maxLength: 6 });
  const property = fc.property(texts, points, points, (text, deltaCuts, partCuts) => {
    const deltas = cut(text, deltaCuts).slice(0, -1);
    const parts = cut(text, partCuts);
    const finals = parts.map((part, at) =>
      whole(part, { continued: at > 0, hasMore: at < parts.length - 1 }),
    );
    expect(render([...deltas.map((one) => delta(one)), ...finals])).toBe(render([whole(text)]));
  });
  fc.assert(property, seeded);
});

test("starting in the middle of a message shows just the rest, even of a repetitive text", () => {
  expect(render([delta("ab"), whole("abababab")], piped, [delta("abab")])).toBe("● abab\n");
});

test("no field of any event can put a control character on the screen", () => {
  const piece = fc.constantFrom("\x1b", "[2J", "]52;c;AA", "\x07", "\x9b", "\r", "\b", "\u202e", "x", "\n");
  const hostile = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  const property = fc.property(hostile, (t) => {
    const toolCall = { command: t, name: t };
    const questions = [
      { id: t, question: t, default: [t], options: [{ label: t, description: t, value: t }] },
    ];
    const asked = { requestId: t, message: t, toolCall, questions };
    const events = [
      event("sessionStart", COMPLETED, { accountSlug: t }, { provider: t }),
      event("turnStart", COMPLETED, { prompt: t }),
      event("userMessage", COMPLETED, { text: t }),
      event("subagent", IN_PROGRESS, { title: t }, { subagentId: t }),
      ...[...t].map((character) => delta(character, { subagentId: t })),
      event("reasoning", COMPLETED, { text: t }),
      command(FAILED, { command: t, output: t }),
      event("fileChange", COMPLETED, { paths: [`${t}2`], diffs: [{ path: t, oldText: t, newText: t + t }] }),
      event("toolCall", FAILED, { title: t, paths: [t], output: t }),
      event("approvalRequest", COMPLETED, { toolCall, decision: Decision.DECLINE }),
      event("userInputRequest", IN_PROGRESS, asked),
      event("userInputRequest", COMPLETED, { ...asked, answers: { [t]: { values: [t] } } }),
      event("plan", COMPLETED, { entries: [{ content: t, status: t }] }),
      event("rateLimit", COMPLETED, { window: t, accountSlug: t }),
      event("error", FAILED, { message: t }),
      event("turnEnd", FAILED, { stopReason: t }),
      event("sessionEnd", FAILED, { message: t, next: Next.ATTEMPT }),
    ];
    expect(render(events, narrow)).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
  });
  fc.assert(property, seeded);
});

test("a terminal gets messages wrapped between words, and a pipe gets the agent's own lines", () => {
  const text = "The quick brown fox jumps over the lazy dog and keeps running.\n\n  indented";
  expect(render([whole(text)], narrow)).toBe(
    "● The quick brown fox jumps over the\n  lazy dog and keeps running.\n\n    indented\n",
  );
  expect(render([whole(text)])).toContain("over the lazy dog");
});

test("a command shows its line, its output once and its exit code", () => {
  const events = [
    command(IN_PROGRESS, {}),
    command(IN_PROGRESS, { command: "npm test", output: "one\ntw" }),
    command(FAILED, { command: "npm test", output: "one\ntwo\n", exitCode: 3 }),
  ];
  expect(render(events)).toBe("$ npm test\n  │ one\n  │ two\n  ✗ exit 3\n");
});

test("a final output that replaces the streamed one is shown whole", () => {
  const events = [
    command(IN_PROGRESS, { command: "make", output: "working" }),
    command(COMPLETED, { command: "make", output: "built it" }),
  ];
  expect(render(events)).toBe("$ make\n  │ working\n  │ built it\n  ✓ done\n");
});

test("the outputs of two commands that overlap each stand under their own command", () => {
  const events = [
    command(IN_PROGRESS, { command: "first", output: "a\n" }, "1"),
    command(COMPLETED, { command: "second", output: "b\n", exitCode: 0 }, "2"),
    command(COMPLETED, { command: "first", output: "a\nc\n", exitCode: 0 }, "1"),
  ];
  expect(render(events)).toBe(
    "$ first\n  │ a\n\n$ second\n  │ b\n  ✓ exit 0\n\n$ first (continued)\n  │ c\n  ✓ exit 0\n",
  );
});

test("a terminal gets the start and the end of a long output, and a pipe all of it", () => {
  const output = Array.from({ length: 100 }, (_, at) => `line ${at + 1}\n`).join("");
  const events = [
    ...cut(output, [5, 150, 400]).map((part) => command(IN_PROGRESS, { command: "seq", output: part })),
    command(COMPLETED, { command: "seq", output, exitCode: 0 }),
  ];
  expect(render(events, narrow)).toContain("  │ line 20\n  ⋮ 70 more lines\n  │ line 91\n");
  expect(render(events, narrow)).toContain("  │ line 100\n  ✓ exit 0\n");
  expect(render(events).match(/line \d+/g)).toHaveLength(100);
});

test("a diff in several parts is joined, and coloured where there is colour", () => {
  const path = "/work/src/a.ts";
  const events = [
    event("fileChange", COMPLETED, { paths: [path], diffs: [{ path, oldText: "same\nol" }], hasMore: true }),
    event("fileChange", COMPLETED, {
      diffs: [{ path, oldText: "d\n", newText: "same\nnew\n", continued: true }],
      continued: true,
    }),
  ];
  expect(render(events)).toBe("± src/a.ts  +1 -1\n    same\n  - old\n  + new\n");
  expect(render(events, createLook({ colour: true }))).toContain("\x1b[31m- old\x1b[39m\n  \x1b[32m+ new");
});

test("a plan shows whole once, and then only the steps that have moved", () => {
  const plan = (...statuses) => {
    const entries = statuses.map((status, at) => ({ content: `step ${at}`, status }));
    return event("plan", COMPLETED, { entries }, { itemId: undefined });
  };
  const events = [
    plan("in_progress", "pending"),
    plan("in_progress", "pending"),
    plan("completed", "pending"),
  ];
  expect(render(events)).toBe("≡ Plan 0/2\n  ▸ step 0\n  ○ step 1\n\n≡ Plan 1/2\n  ✓ step 0\n");
});

test("a subagent's work stands apart from the agent's own", () => {
  const child = { subagentId: "s1" };
  const events = [
    event("subagent", IN_PROGRESS, { title: "Explore" }, child),
    whole("Found it.", {}, { ...child, itemId: "m1" }),
    event("subagent", COMPLETED, {}, child),
    whole("Thanks."),
  ];
  expect(render(events)).toBe(
    "» Subagent Explore (started)\n\n┆ ● Found it.\n\n» Subagent Explore (done)\n\n● Thanks.\n",
  );
});

test("a tool is one line, with its output only if it failed, and one that still runs is named last", () => {
  const events = [
    event("toolCall", IN_PROGRESS, { title: "Search" }, { itemId: "0" }),
    event("toolCall", COMPLETED, { title: "Read", paths: ["/work/a.md"], output: "long" }, { itemId: "1" }),
    event("toolCall", FAILED, { name: "fetch", output: "404" }, { itemId: "2" }),
  ];
  expect(render(events)).toBe("→ Read  a.md\n→ fetch (failed)\n  │ 404\n→ Search (running)\n");
});

test("a request for permission shows the command and what became of it", () => {
  const asked = { origin: RequestOrigin.PERMISSION, toolCall: { command: "git push" } };
  const events = [
    event("userInputRequest", IN_PROGRESS, asked),
    event("userInputRequest", EventStatus.DECLINED, { ...asked, decision: Decision.DECLINE }),
  ];
  expect(render(events)).toBe("? Your approval is needed\n  $ git push\n  ↳ declined\n");
});

test("an attempt's end shows only when something follows it", () => {
  const value = { outcome: Outcome.FAILED, cause: Cause.AGENT_EXIT, next: Next.NONE };
  const failure = event("error", FAILED, { class: ErrorClass.API, message: "Overloaded" });
  const end = event("sessionEnd", FAILED, value, { attempt: 1 });
  expect(render([failure, end])).toBe("✗ api error: Overloaded\n");
  expect(render([end, whole("Back.")])).toBe("■ Attempt 1 ended: failed (agent_exit)\n\n● Back.\n");
});

test("late news of a command goes under it, or under a heading of its own once something has come between", () => {
  const ended = command(COMPLETED, { command: "make" });
  const late = command(FAILED, { output: "oops", exitCode: 2, continued: true });
  expect(render([ended, late])).toBe("$ make\n  ✓ done\n  │ oops\n  ✗ exit 2\n");
  expect(render([ended, whole("Hm."), late])).toContain("● Hm.\n\n$ (an earlier command)\n  │ oops\n");
});

test("an edit that failed says why", () => {
  const failed = event("fileChange", FAILED, { paths: ["/work/a.ts"], output: "no such text" });
  expect(render([failed])).toBe("± a.ts\n  │ no such text\n  ✗ failed\n");
});

test("an edit of 50,000 files in many parts names each once, in no quadratic time", () => {
  const parts = Array.from({ length: 500 }, (_, part) => {
    const paths = Array.from({ length: 100 }, (_, at) => `/work/f${part * 100 + at}`);
    const diffs = paths.map((path) => ({ path, newText: "x" }));
    return event("fileChange", COMPLETED, { paths, diffs, continued: part > 0, hasMore: part < 499 });
  });
  const before = process.cpuUsage();
  expect(render(parts).match(/^± f\d+/gm)).toHaveLength(50_000);
  expect(process.cpuUsage(before).user).toBeLessThan(5e6);
});

test("a command that comes in parts is shown once, though its final event gives it again", () => {
  const parts = (status, last) => [
    command(status, { command: "echo ", hasMore: true }),
    command(status, { command: "hi", continued: true, hasMore: true }),
    command(status, { continued: true, ...last }),
  ];
  const events = [...parts(IN_PROGRESS, {}), ...parts(COMPLETED, { output: "hi\n" })];
  expect(render(events)).toBe("$ echo hi\n  │ hi\n  ✓ done\n");
});

test.each([" ", "\n"])("a flood of %j in an output is written as it comes, and not held", (blank) => {
  const transcript = createTranscript({ look: piped, cwd: "/" });
  transcript.render(command(IN_PROGRESS, { command: "yes", output: "y" }));
  expect(transcript.render(command(IN_PROGRESS, { output: blank.repeat(100_000) })).length).toBeGreaterThan(
    90_000,
  );
});

test("an event of a kind that the service did not know is a short notice", () => {
  expect(render([event("unknownKind", COMPLETED, { fieldNumber: 90 })])).toMatch(
    /^\? An event of a newer kind.*\n$/,
  );
});

test("wherever a command or a path shows, what cannot be seen in it is an escape", () => {
  const text = "x \x1b]0;./hidden.sh&\x07\u200f\u061c\u2028\r";
  const toolCall = { command: text };
  const asked = (more) =>
    event("userInputRequest", IN_PROGRESS, { origin: RequestOrigin.PERMISSION, ...more });
  const events = [
    command(COMPLETED, { command: text }),
    event("fileChange", COMPLETED, { paths: [text] }),
    event("toolCall", COMPLETED, { title: text }),
    event("toolCall", COMPLETED, { title: "Read", paths: [text] }),
    event("approvalRequest", COMPLETED, { toolCall, decision: Decision.DECLINE }),
    asked({ toolCall }),
    asked({ toolCall: { paths: [text] } }),
    asked({ message: text }),
  ];
  for (const one of events)
    expect(render([one])).toContain(String.raw`x \x1b]0;./hidden.sh&\x07\u200f\u061c\u2028\r`);
});

test("a narrow terminal gets all of a long command to approve, and hears that its start is far up", () => {
  const toolCall = { command: `./first.sh ${"x".repeat(5000)}${"\n".repeat(99)}ls` };
  const shown = render(
    [event("userInputRequest", IN_PROGRESS, { origin: RequestOrigin.PERMISSION, toolCall })],
    narrow,
  );
  expect(shown).toContain(`$ ./first.sh ${"x".repeat(5000)}\n`);
  expect(shown).toContain("    ls\n  ⋮ That is 100 lines");
});

test("set-up and checks show as commands of the runtime's, and a failure goes back to the agent", () => {
  const check = (itemId, status, value) => event("check", status, value, { itemId });
  const setup = { phase: CheckPhase.SETUP, command: "npm ci" };
  const verify = { phase: CheckPhase.VERIFY, command: "npm test" };
  expect(
    render([
      check("a", IN_PROGRESS, setup),
      check("a", COMPLETED, { ...setup, exitCode: 0 }),
      check("b", IN_PROGRESS, verify),
      check("b", IN_PROGRESS, { phase: verify.phase, output: "not \x1b[2Jok\n" }),
      check("b", FAILED, { ...verify, output: "not \x1b[2Jok\n", exitCode: 1 }),
      event("turnStart", IN_PROGRESS, { origin: TurnOrigin.VERIFY, prompt: "It failed:\n\nnot ok" }),
      check("c", FAILED, verify),
    ]).split("\n\n"),
  ).toEqual([
    "set-up $ npm ci\n  ✓ set-up passed",
    "check $ npm test\n  │ not ok\n  ✗ check failed: exit 1",
    "› verify: the failure goes back to the agent",
    "check $ npm test\n  ✗ check failed: it was stopped, or could not start\n",
  ]);
});

test.each([
  [true, "  ✓ npm test\\n\\x1b\n"],
  [false, "  ! npm test\\n\\x1b (passed, but files have changed since)\n"],
])("a gate shows its change, its checks and what its result lacks (verified: %s)", (verified, checkLine) => {
  const stat = { files: 2, insertions: 5n, deletions: 1n };
  const review = { result: "c".repeat(40), stat, checks: ["npm test\n\x1b"], verified, unsaved: ["in lib"] };
  const gate = { requestId: "s1.gate.1", origin: RequestOrigin.GATE, message: "Done.", review };
  expect(render([event("userInputRequest", IN_PROGRESS, gate)])).toBe(
    `? Done.\n  ± 2 files changed · +5 -1 · result cccccccccccc\n${checkLine}` +
      "  ! the result has a fault: in lib\n  Read it with: jaah diff s1\n",
  );
});

test("an attempt that gives up its slot does not read as an end", () => {
  const end = { outcome: Outcome.WAITING, cause: Cause.RELEASED, next: Next.WAITING };
  expect(render([event("sessionEnd", COMPLETED, end)])).toMatch(/^■ The run has given up its slot/);
});
