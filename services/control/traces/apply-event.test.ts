import { expect, test } from "vitest";
import { limits } from "../../shared/base/limits.js";
import { decodeEventLine } from "../../shared/events/event-line.js";
import { emptyState } from "../session/state.js";
import { applyEvent } from "./apply-event.js";
import { openAttempt, openSession } from "./attempt-spans.js";
import { cutContent, noContent } from "./span.js";

/** The spans of some events, which come a second apart. */
function traced(events, content = noContent) {
  const facts = { trace: { traceId: "t", rootId: "root", tracestate: "" }, agent: "mine", content };
  const open = openSession(emptyState("s"), facts);
  const ended = [];
  for (const [index, [kind, status, data, more]] of events.entries()) {
    const ts = new Date((index + 1) * 1000).toISOString();
    const event = decodeEventLine(
      JSON.stringify({ v: 1, seq: index + 1, ts, attempt: 1, kind, status, data, ...more }),
    );
    const step = { ...facts, open, event, ended };
    if (event.attempt > open.attemptNumber) openAttempt(step, {});
    applyEvent(step);
  }
  const named = (name) => ended.filter((span) => span.name.startsWith(name));
  return { open, ended, named };
}

const turn = ["turn_start", "in_progress", { prompt: "go" }];
const turnEnd = ["turn_end", "completed", { stop_reason: "end_turn" }];
const end = (data, more) => ["session_end", "completed", { next: "none", outcome: "settled", ...data }, more];
const call = (status, data, more) => [
  "tool_call",
  status,
  { name: "look", ...data },
  { item_id: "call", ...more },
];
const usage = (data, more) => [
  "usage",
  "completed",
  { source: "jaah_meta", output_tokens: 1, ...data },
  more,
];

test.each([
  [
    "completes",
    [call("in_progress"), call("in_progress"), call("completed")],
    { startMs: 2000, endMs: 4000 },
  ],
  ["has only its end", [call("completed")], { startMs: 2000, endMs: 2000, error: undefined }],
  ["is refused", [call("in_progress"), call("declined")], { error: { type: "declined" } }],
  [
    "ends in parts",
    [call("failed", { has_more: true }), call("failed", { continued: true })],
    { endMs: 2000 },
  ],
  ["has late news", [call("completed"), turnEnd, call("failed", { continued: true })], { error: undefined }],
  ["is named late", [call("in_progress", { name: null }), call("completed")], { name: "execute_tool look" }],
  ["has only a title", [call("completed", { name: null, title: "Read x" })], { name: "execute_tool other" }],
  ["outlives its host", [call("in_progress"), end({ cause: "host_lost" })], { error: { type: "host_lost" } }],
  [
    "ends after the clock was set back",
    [call("in_progress"), call("completed", {}, { ts: "1970-01-01T00:00:00Z" })],
    { endMs: 2000 },
  ],
])("a call that %s has one span", (_how, events, span) => {
  expect(traced([turn, ...events]).named("execute_tool")).toMatchObject([span]);
});

test.each([
  ["was interrupted", [["turn_end", "failed", { stop_reason: "cancelled" }]], "cancelled"],
  [
    "failed",
    [
      ["error", "failed", { reason: "rate_limit" }],
      ["turn_end", "failed", {}],
    ],
    "rate_limit",
  ],
  ["outlived an error", [["error", "failed", { reason: "bad_frame" }], turnEnd], undefined],
])("a turn that %s", (_how, events, type) => {
  expect(
    traced([turn, ...events])
      .named("invoke_agent")
      .map(({ error }) => error?.type),
  ).toEqual([type]);
});

test("a subagent's span has its calls and its tokens, and tokens between turns are the attempt's", () => {
  const ofChild = { subagent_id: "child" };
  const child = (status) => ["subagent", status, {}, { ...ofChild, item_id: "work" }];
  const { named } = traced([
    ...[turn, child("in_progress"), call("completed", {}, ofChild), usage({ output_tokens: 1 }, ofChild)],
    ...[child("completed"), usage({ output_tokens: 20 }), turnEnd, usage({ output_tokens: 300 }), end()],
  ]);
  const [subagent, own] = named("invoke_agent");
  expect([named("execute_tool")[0].parentId, subagent.parentId]).toEqual([subagent.id, own.id]);
  const tokens = [subagent, own, ...named("attempt")].map(
    ({ attributes }) => attributes["gen_ai.usage.output_tokens"],
  );
  expect(tokens).toEqual([1, 20, 300]);
});

test("a gateway's call lasts as long as it took, and still belongs to a turn that has ended", () => {
  const given = { source: "gateway", model: "gpt-5", duration_ms: 1500, failure: "abandoned" };
  const { named } = traced([turn, turnEnd, usage(given)]);
  const parentId = named("invoke_agent")[0].id;
  expect(named("chat")).toMatchObject([
    { name: "chat gpt-5", parentId, startMs: 1500, endMs: 3000, error: { type: "abandoned" } },
  ]);
});

test("a question outlasts a released attempt, and the session ends only with its last", () => {
  const question = (status) => [
    "user_input_request",
    status,
    { request_id: "r", origin: "gate" },
    { item_id: "q" },
  ];
  const { ended } = traced([
    ...[question("in_progress"), end({ next: "waiting", outcome: "waiting" }), question("completed")],
    ...[end({}, { attempt: 2 }), end({}, { attempt: 3 })],
  ]);
  expect(ended.map(({ name, startMs, endMs }) => `${name} ${startMs}-${endMs}`)).toEqual([
    ...["wait queued 0-1000", "attempt 1000-2000", "wait gate 1000-3000", "wait released 2000-4000"],
    ...["attempt 4000-4000", "session 0-4000", "wait queued 5000-5000", "attempt 5000-5000"],
  ]);
  expect(new Set(ended.map(({ id }) => id)).size).toBe(ended.length);
});

test("what stays open is bounded, and what gives way is counted", () => {
  const calls = Array.from({ length: limits.openSpans + 2 }, (_, at) =>
    call("in_progress", {}, { item_id: `${at}` }),
  );
  const errors = Array(limits.spanEvents + 3).fill(["error", "failed", { reason: "bad_frame" }]);
  const { open, named } = traced([turn, ...calls, ...errors]);
  expect([open.items.size, named("execute_tool").length]).toEqual([limits.openSpans, 2]);
  expect([open.turn.events.length, open.turn.droppedEvents]).toEqual([limits.spanEvents, 3]);
});

test("long content is cut between characters", () => {
  const { named } = traced(
    [call("completed", { output: `a${"😀".repeat(limits.spanContentLength)}` })],
    cutContent,
  );
  expect(named("execute_tool")[0].attributes["gen_ai.tool.call.result"]).toMatch(/^a(😀){4095}…$/u);
});

test("without capture_content no kind of event leaves its words in a span", () => {
  const words = "PRIVATE";
  const events = [
    ["turn_start", "in_progress", { prompt: words }],
    ["user_message", "completed", { text: words }],
    ["assistant_message", "completed", { text: words }],
    call("failed", { title: words, input: { words }, output: words, paths: [words] }),
    [
      "file_change",
      "completed",
      { paths: [words], output: words, diffs: [{ path: words, new_text: words }] },
    ],
    ["subagent", "completed", { title: words }],
    ["user_input_request", "completed", { message: words, questions: [{ question: words }] }],
    ["network", "declined", { host: words, port: 443 }],
    ["error", "failed", { reason: "refusal", message: words }],
    ["turn_end", "failed", {}],
    end({ outcome: "failed", message: words, stderr_tail: words }),
  ];
  expect(JSON.stringify(traced(events, cutContent).ended)).toContain(words);
  expect(JSON.stringify(traced(events).ended)).not.toContain(words);
});
