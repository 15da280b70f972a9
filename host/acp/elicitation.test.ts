import { expect, test } from "vitest";
import { Decision } from "../../gen/jaah/runtime/v1/request_pb.js";
import { checkAnswers, checkQuestions } from "../../services/control/session/questions.js";
import { formReply, parseForm } from "./elicitation.js";

const none = { const: "", title: "None" };
const word = { const: "None", title: "The word" };

test.each([
  [{ oneOf: [{ const: "x" }, none] }, ["None"], ""],
  [{ oneOf: [{ const: "x" }, none] }, ["x"], "x"],
  [{ oneOf: [{ const: "x" }, none], default: "" }, [], ""],
  [{ oneOf: [word, none] }, ["None"], "None"],
  [{ oneOf: [word, none] }, ["None (empty)"], ""],
  [{ oneOf: [{ title: "No const" }] }, ["No const"], "No const"],
  [{ enum: ["x", ""] }, [""], ""],
  [{ type: "array", items: { anyOf: [{ const: "x" }, none] } }, ["x", "None"], ["x", ""]],
  [{ type: "integer", oneOf: [{ const: 0, title: "Never" }] }, ["Never"], 0],
  [{ type: "boolean", oneOf: [{ const: true, title: "Sure" }] }, ["Sure"], true],
])("of %j, the choice %j reaches the agent as %j", (property, values, sent) => {
  const form = parseForm({ requestedSchema: { properties: { q: property } } });
  const answers = checkAnswers(checkQuestions(form), { q: { values } }, new Map());
  expect(formReply(form, { decision: Decision.ACCEPT, answers }).content).toEqual({ q: sent });
});
