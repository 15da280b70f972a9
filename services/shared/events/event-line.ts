import { create, type JsonObject } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { type Event, EventSchema, UnknownKindSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { fromPlain } from "../base/plain/read.js";
import { fieldWriter, toPlain } from "../base/plain/write.js";

const schemaVersion = 1;

const kindFields = EventSchema.fields.filter(({ oneof }) => oneof);
const kinds: ReadonlySet<unknown> = new Set(kindFields.map(({ name }) => name));
const dataWriters = new Map(kindFields.map((field) => [field.localName, fieldWriter(field)]));
const writeStatus = fieldWriter(EventSchema.field.status);
const writeSeq = fieldWriter(EventSchema.field.seq);
const writeTs = fieldWriter(EventSchema.field.ts);
const writeBatchId = fieldWriter(EventSchema.field.batchId);

/** The `kind` of an event's line, or undefined if this release does not know it. */
export function kindOf(event: Event): string | undefined {
  return event.data.case === undefined ? undefined : EventSchema.field[event.data.case].name;
}

/** The same, with the name that its line has for a kind that is not known. */
export function lineKindOf(event: Event): string {
  return kindOf(event) ?? EventSchema.field.unknownKind.name;
}

/** The `kind` of a line, for a reader that needs no typed event. */
export function kindOfLine(line: string): string {
  return (JSON.parse(line) as { kind: string }).kind;
}

/**
 * An event as its line, without the newline. It starts with `v` and `seq`, so a reader can seek unparsed.
 * Every event has a line that can be read: one of a kind that this release does not know is an `unknown_kind`.
 */
export function encodeEventLine(event: Event): string {
  const writeData = dataWriters.get(event.data.case ?? "");
  // V8 builds and writes a literal several times faster than an object that grows by a loop over the fields.
  return JSON.stringify({
    v: schemaVersion,
    seq: writeSeq(event.seq),
    ts: writeTs(event.ts),
    session_id: event.sessionId,
    attempt: event.attempt,
    batch_id: writeBatchId(event.batchId),
    native_session_ref: event.nativeSessionRef ?? null,
    task_id: event.taskId ?? null,
    provider: event.provider ?? null,
    turn_id: event.turnId ?? null,
    item_id: event.itemId ?? null,
    subagent_id: event.subagentId ?? null,
    kind: lineKindOf(event),
    status: writeStatus(event.status),
    data: writeData ? writeData(event.data.value) : unknownKindOf(event),
  });
}

/** Protobuf keeps the fields that it could not decode. A kind is a message, numbered from the first kind on. */
function unknownKindOf({ $unknown: fields = [] }: Event): JsonObject {
  const firstKind = EventSchema.field.sessionStart.number;
  const kind = fields.find(({ no, wireType }) => no >= firstKind && wireType === WireType.LengthDelimited);
  const writer = new BinaryWriter();
  for (const { no, wireType, data } of fields) writer.tag(no, wireType).raw(data);
  return toPlain(
    UnknownKindSchema,
    create(UnknownKindSchema, { fieldNumber: kind?.no, encoded: writer.finish() }),
  );
}

/** The inverse of `encodeEventLine`. Unknown keys and enum values are ignored; an unknown kind has no data. */
export function decodeEventLine(line: string): Event {
  const plain = JSON.parse(line) as JsonObject | null;
  if (plain?.v !== schemaVersion) throw new Error(`expected an event line of version ${schemaVersion}`);
  if (kinds.has(plain.kind)) plain[plain.kind as string] = plain.data ?? {};
  return fromPlain(EventSchema, plain);
}
