import {
  type DescField,
  type DescMessage,
  type JsonObject,
  type JsonValue,
  type MessageShape,
  ScalarType,
} from "@bufbuild/protobuf";
import { base64Encode } from "@bufbuild/protobuf/wire";
import { type Duration, durationMs, type Timestamp, timestampMs, type Value } from "@bufbuild/protobuf/wkt";
import type { Answer } from "../../../../gen/jaah/runtime/v1/request_pb.js";
import { formatDuration } from "../duration.js";
import { enumName } from "./enums.js";
import { clamp, durationRangeMs, integerTypes, jsonNumber, timestampRangeMs } from "./ranges.js";
import { valueToJson } from "./values.js";

type Fields = Record<string, unknown>;
type Writer = (value: unknown) => JsonValue;

/** Copies one field or oneof from a message to its plain form. */
type MemberWriter = (message: Fields, plain: JsonObject) => void;

const memberWriters = new WeakMap<DescMessage, MemberWriter[]>();

/**
 * A message as plain JSON, the form of event lines, launch.json, stored records and the CLI's output.
 * Unlike canonical protobuf JSON it has snake_case keys that are always there (null when unset), numbers
 * as numbers, and lower-case enums. Of a oneof it has only the member that is set.
 *
 * It never throws, and `fromPlain` reads all that it gives: a number, time or duration that the form cannot
 * hold becomes the nearest one that it can.
 */
export function toPlain<Desc extends DescMessage>(desc: Desc, message: MessageShape<Desc>): JsonObject {
  let writers = memberWriters.get(desc);
  if (writers === undefined) {
    writers = desc.members.map(memberWriter);
    memberWriters.set(desc, writers);
  }
  const plain: JsonObject = {};
  for (const write of writers) write(message as Fields, plain);
  return plain;
}

function memberWriter(member: DescMessage["members"][number]): MemberWriter {
  const { name, localName } = member;
  if (member.kind === "field") {
    const write = fieldWriter(member);
    return (message, plain) => {
      plain[name] = write(message[localName]);
    };
  }
  const cases = new Map(
    member.fields.map((field) => [field.localName, { key: field.name, write: fieldWriter(field) }]),
  );
  return (message, plain) => {
    const chosen = message[localName] as { case?: string; value?: unknown };
    const field = cases.get(chosen.case ?? "");
    if (field) plain[field.key] = field.write(chosen.value);
  };
}

/** Gives the plain form of one field's value, and null if that is unset. */
export function fieldWriter(field: DescField): Writer {
  const write = collectionWriter(field, valueWriter(field));
  return (value) => (value === undefined ? null : write(value));
}

function collectionWriter({ fieldKind }: DescField, write: Writer): Writer {
  if (fieldKind === "list") return (list) => (list as unknown[]).map(write);
  if (fieldKind !== "map") return write;
  // Unlike an assignment, `fromEntries` keeps a key named `__proto__`.
  return (map) => Object.fromEntries(Object.entries(map as Fields).map(([key, item]) => [key, write(item)]));
}

function valueWriter(field: DescField): Writer {
  if (field.enum) {
    const desc = field.enum;
    return (value) => enumName(desc, value as number);
  }
  return field.message ? messageWriter(field.message) : scalarWriter(field.scalar);
}

function scalarWriter(type: ScalarType): Writer {
  const range = integerTypes[type];
  if (range) return (value) => clamp(Math.trunc(Number(value)) || 0, range);
  if (type === ScalarType.DOUBLE || type === ScalarType.FLOAT) return (value) => jsonNumber(value as number);
  if (type === ScalarType.BYTES) return (value) => base64Encode(value as Uint8Array);
  return (value) => value as string | boolean;
}

function messageWriter(desc: DescMessage): Writer {
  switch (desc.typeName) {
    case "google.protobuf.Timestamp":
      return timestampWriter();
    case "google.protobuf.Duration":
      return (value) => formatDuration(clamp(durationMs(value as Duration), durationRangeMs));
    case "google.protobuf.Struct":
      return (value) => value as JsonObject;
    case "google.protobuf.Value":
      return (value) => valueToJson(value as Value);
    case "jaah.runtime.v1.Answer":
      return (value) => (value as Answer).values;
    default:
      return (value) => toPlain(desc, value as MessageShape<DescMessage>);
  }
}

/** It keeps its latest text, since the events of a flood share their milliseconds. */
function timestampWriter(): Writer {
  let latest: { ms: number; text: string } | undefined;
  return (value) => {
    const ms = clamp(timestampMs(value as Timestamp), timestampRangeMs);
    if (latest?.ms !== ms) latest = { ms, text: new Date(ms).toISOString() };
    return latest.text;
  };
}
