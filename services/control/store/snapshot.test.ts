import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { eventOf, play, runningSession } from "../../../test/support/session-rig.js";
import { encodeState, layout } from "./snapshot.js";

test("the states of a session's life are those of this layout; if they have changed, raise the layout", async () => {
  const rig = await runningSession({ gate: true, accounts: ["a"], on_limit: "wait" });
  const life = [
    ["steer", "i"],
    ["ack", "i", "queued"],
    ["ask", "r"],
    ["answer", "s.r"],
    ["emit", eventOf("usage", { model: "m", input_tokens: 1 })],
    ["emit", eventOf("usage", { source: "gateway", model: "m", input_tokens: 1, estimated_cost_usd: 0.5 })],
    ["say", "hello"],
    "complete",
    ["startTurn", "steer", "i"],
    ["fail", { class: "usage_limit", message: "quota" }],
    ["report", "usage_limit", { notes: ["lost"] }],
    "end",
    ["resume", { resume_id: "again", changes: { retries: 1, pass_env: ["A"] } }],
    "begin",
    ["emit", eventOf("session_start", { model: "m", capabilities: { resume: true } })],
    ["fail", { class: "api", reason: "server_error" }],
    ["report", "agent_error"],
    "end",
    "begin",
    "close",
    "end",
  ];
  const hash = createHash("sha256");
  for (const step of life) {
    const { state } = await play(rig, [step]);
    // Sizes and offsets move whenever a line gains a key, and that leaves older snapshots true.
    hash.update(encodeState(state).replace(/(bytes|offset)":\d+/gi, ""));
  }
  expect({ layout, states: hash.digest("hex").slice(0, 16) }).toEqual({
    layout: 8,
    states: "152499c609c1c76c",
  });
});
