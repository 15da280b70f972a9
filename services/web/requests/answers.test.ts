import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import {
  Decision,
  QuestionSchema,
  StoredRequestSchema,
  ValueType,
} from "../../../gen/jaah/runtime/v1/request_pb.js";
import { defaultOf, isResolvedWith, misfitOf, valuesOf } from "./answers.js";

test.each([
  [false, { chosen: ["a"], typed: " " }, ["a"]],
  [false, { chosen: ["a"], typed: "two\nlines" }, ["two\nlines"]],
  [true, { chosen: ["a"], typed: "b\n\nc" }, ["a", "b", "c"]],
])("with multi-select %s, %j is the answer %j", (multiSelect, given, values) => {
  expect(valuesOf(create(QuestionSchema, { multiSelect }), given)).toEqual(values);
});

test("a default that is no option starts as typed text", () => {
  const question = create(QuestionSchema, { options: [{ label: "a" }], default: ["a", "b"] });
  expect(defaultOf(question)).toEqual({ chosen: ["a"], typed: "b" });
});

test("a refusal finds its question, whatever the id holds", () => {
  const questions = [{ id: "a" }, { id: 'a": b' }];
  expect(misfitOf(questions, 'question "a\\": b": too long')).toEqual({ id: 'a": b', problem: "too long" });
});

test.each([
  [Decision.ACCEPT, { n: ["2.50"], c: [] }, true],
  [Decision.ACCEPT, { n: ["2.5"], c: ["Red"] }, true],
  [Decision.ACCEPT, { n: ["3"], c: [] }, false],
  [Decision.DECLINE, {}, false],
])("the decision %s with %j is the stored answer: %s", (decision, values, isSame) => {
  const stored = create(StoredRequestSchema, {
    decision: Decision.ACCEPT,
    questions: [
      { id: "n", valueType: ValueType.NUMBER },
      { id: "c", options: [{ label: "Red", value: "r" }], default: ["r"] },
    ],
    answers: { n: { values: ["2.5"] }, c: { values: ["r"] } },
  });
  expect(isResolvedWith(stored, { decision, values })).toBe(isSame);
});
