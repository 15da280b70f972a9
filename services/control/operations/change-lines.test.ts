import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { FleetCallSchema } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { WriteFailure } from "../store/line-file.js";
import { logChange } from "./audit.js";
import { changeLines, isChange } from "./change-lines.js";

test("each verb of the service has its line in the log, unless it only reads", () => {
  const changes = OperatorService.methods.filter(isChange).map(({ localName }) => localName);
  expect(Object.keys(changeLines).sort()).toEqual(changes.sort());
});

test("each call of the fleet but a pull is such a verb, under its name", () => {
  const calls = FleetCallSchema.oneofs[0].fields.filter(({ name }) => name !== "pull");
  for (const { localName, message } of calls) expect(OperatorService.method[localName].input).toBe(message);
  expect(Object.keys(changeLines)).toEqual(expect.arrayContaining(calls.map(({ localName }) => localName)));
});

function linesOf(verb, request, outcome) {
  const lines = [];
  const at = (level) => (fields, msg) => lines.push({ level, msg, ...fields });
  const log = { info: at("info"), warn: at("warn"), error: at("error") };
  const accounts = { ownerOfKeyIn: (text) => (text.includes("sk-stored") ? "work" : undefined) };
  const change = { verb, actor: "uid:7", request: create(OperatorService.method[verb].input, request) };
  logChange({ log, accounts }, change, outcome);
  return lines;
}

const refused = { failure: refusal("INVALID_REQUEST", "it quotes a secret") };

test.each([
  ["startSession", { launch: { sessionId: "s" } }, { response: {} }, { msg: "repeated a start" }],
  ["sendIntent", { intent: { type: 4 } }, { response: { intentId: "i" } }, { msg: "closed", intent_id: "i" }],
  ["sendIntent", { intent: { type: 1 } }, { response: { outcome: 5 } }, { level: "warn", result: "EXPIRED" }],
  ["removeSession", { sessionId: "s" }, { response: { removed: false } }, { level: "warn", result: "KEPT" }],
  ["removeSession", { worktreeOnly: true }, { response: { removed: true } }, { msg: "removed a worktree" }],
  ["removeSession", {}, refused, { level: "warn", msg: "a change was refused", result: "INVALID_REQUEST" }],
  [
    "resumeSession",
    {},
    { failure: new WriteFailure("secret") },
    { level: "error", result: "STORAGE_FAILED" },
  ],
  ["resumeSession", {}, { failure: new Error("secret") }, { msg: "a change failed", result: "INTERNAL" }],
  ["resumeSession", { sessionId: "a secret prompt" }, refused, { session_id: undefined }],
  ["resumeSession", { sessionId: "sk-stored" }, refused, { session_id: "[redacted]" }],
  ["answerRequest", { requestId: "s.q.a secret" }, refused, { session_id: "s", request_id: undefined }],
  ["answerRequest", { requestId: "s.gate.1" }, { response: {} }, { request_id: "s.gate.1" }],
  ["deleteAccount", { slug: "sk-secret" }, refused, { account: undefined }],
])("%s of %j that gives %j is logged with %j", (verb, request, outcome, expected) => {
  const lines = linesOf(verb, request, outcome);
  expect(lines).toMatchObject([{ actor: "uid:7", ...expected }]);
  expect(JSON.stringify(lines)).not.toContain("secret");
});

test.each([
  ["startSession", { validateOnly: true }],
  ["removeSession", { dryRun: true }],
  ["pruneSessions", { dryRun: true }],
])("%s of %j changes nothing, and has no line", (verb, request) => {
  expect(linesOf(verb, request, { response: {} })).toEqual([]);
});
