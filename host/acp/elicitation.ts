import { create } from "@bufbuild/protobuf";
import {
  type Answer,
  Decision,
  type Question,
  QuestionSchema,
  ValueType,
} from "../../gen/jaah/runtime/v1/request_pb.js";
import { at, isObject, listAt, numberAt, stringAt } from "../../services/shared/base/json.js";
import { RpcError, rpcCodes } from "./peer.js";
import { checkOptionCount, checkQuestionCount, checkRequestBytes } from "./request-bounds.js";

const valueTypes = new Map<unknown, ValueType>([
  ["boolean", ValueType.BOOLEAN],
  ["number", ValueType.NUMBER],
  ["integer", ValueType.INTEGER],
]);

interface Option {
  value?: string;
  label?: string;
  description?: string;
}

export interface Form {
  message: string;
  questions: Question[];
}

export interface FormAnswer {
  decision: Decision;
  answers: Record<string, Answer>;
}

/** Reads the parameters of an `elicitation/create`. */
export function parseForm(params: unknown): Form {
  if ((stringAt(params, "mode") ?? "form") !== "form")
    throw new RpcError(rpcCodes.invalidParams, "only forms are supported");
  const schema = at(params, "requestedSchema");
  checkCounts(at(schema, "properties"));
  const words = [stringAt(params, "message"), stringAt(schema, "title"), stringAt(schema, "description")];
  const form = { message: [...new Set(words)].filter(Boolean).join("\n"), questions: questionsOf(schema) };
  checkRequestBytes(form);
  return form;
}

export function formReply({ questions }: Form, { decision, answers }: FormAnswer): unknown {
  if (decision !== Decision.ACCEPT) return { action: decision === Decision.DECLINE ? "decline" : "cancel" };
  return { action: "accept", content: contentOf(questions, answers) };
}

function checkCounts(properties: unknown): void {
  if (!isObject(properties)) return;
  checkQuestionCount(Object.keys(properties).length);
  const lists = Object.values(properties).flatMap((property) => [
    ...["enum", "oneOf", "anyOf"].map((key) => listAt(choicesOf(property), key)),
    listAt(property, "default"),
  ]);
  checkOptionCount(lists);
}

/** The part of a property's schema that lists its options. */
function choicesOf(property: unknown): unknown {
  return stringAt(property, "type") === "array" ? at(property, "items") : property;
}

function questionsOf(schema: unknown): Question[] {
  const properties = at(schema, "properties");
  const required = new Set(listAt(schema, "required"));
  return Object.entries(isObject(properties) ? properties : {}).map(([id, property]) => {
    const multiSelect = stringAt(property, "type") === "array";
    const title = stringAt(property, "title");
    const description = stringAt(property, "description");
    const count = (key: string): number | undefined => {
      const bound = numberAt(property, key);
      return bound === undefined ? undefined : Math.min(2 ** 32 - 1, Math.max(0, Math.trunc(bound)));
    };
    const options = optionsOf(choicesOf(property));
    return create(QuestionSchema, {
      id,
      header: title,
      question: [description, title].find((text) => text?.trim()) ?? id,
      options,
      multiSelect,
      valueType: valueTypes.get(at(property, "type")) ?? ValueType.STRING,
      required: required.has(id),
      default: [at(property, "default")]
        .flat()
        .filter((value) => value !== undefined && typeof value !== "object")
        .map((value) => (value === "" ? (emptyChoiceOf(options) ?? "") : String(value))),
      minimum: numberAt(property, "minimum"),
      maximum: numberAt(property, "maximum"),
      minLength: count("minLength"),
      maxLength: count("maxLength"),
      minItems: count("minItems"),
      maxItems: count("maxItems"),
      pattern: stringAt(property, "pattern"),
      format: stringAt(property, "format"),
    });
  });
}

function optionsOf(schema: unknown): Option[] {
  const plain = listAt(schema, "enum").flatMap((value) =>
    typeof value === "object" ? [] : { value: String(value) },
  );
  const titled = [...listAt(schema, "oneOf"), ...listAt(schema, "anyOf")].map((option) => {
    const [value, label] = [at(option, "const"), stringAt(option, "title")];
    return {
      value: value === undefined || typeof value === "object" ? label : String(value),
      label,
      description: stringAt(option, "description"),
    };
  });
  const options: Option[] = [...plain, ...titled];
  // The label of an empty value stands for it, and so must be no other option's value.
  const values = new Set(options.map(({ value }) => value));
  for (const option of options)
    while (option.value === "" && option.label && values.has(option.label)) option.label += " (empty)";
  return options;
}

/** In a request, an option with no value has its label for one. This is that label. */
function emptyChoiceOf(options: Option[]): string | undefined {
  return options.find(({ value, label }) => value === "" && label)?.label;
}

/** The answers in the schema's own types. */
function contentOf(questions: Question[], answers: Record<string, Answer>): Record<string, unknown> {
  const entries = questions.flatMap(({ id, options, multiSelect, valueType }): [string, unknown][] => {
    const given = Object.hasOwn(answers, id) ? answers[id]?.values : undefined;
    if (given === undefined) return [];
    const emptyChoice = emptyChoiceOf(options);
    const values = given.map((value) => (value === emptyChoice ? "" : value));
    if (multiSelect) return [[id, values]];
    if (valueType === ValueType.BOOLEAN) return [[id, values[0] === "true"]];
    return [[id, valueType === ValueType.STRING ? values[0] : Number(values[0])]];
  });
  return Object.fromEntries(entries);
}
