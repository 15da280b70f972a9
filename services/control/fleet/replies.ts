import type { MessageInitShape } from "@bufbuild/protobuf";
import type { FleetReplySchema } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { typedFailure } from "../operations/failures.js";
import { WriteFailure } from "../store/line-file.js";
import type { Member } from "./member.js";

export type Response = NonNullable<MessageInitShape<typeof FleetReplySchema>["response"]>;

/** What a caller may be told of a failure. One that nobody foresaw goes only to the log. */
export function explain({ log }: Member, failure: unknown): { reason: string; message: string } {
  const error = typedFailure(failure);
  const reason = reasonOf(error) ?? "INTERNAL";
  if (reason === "INTERNAL") log.error({ err: failure }, "a call failed");
  // The advice to make room is for a write that may succeed later, and such a call is not refused.
  return { reason, message: messageOf(failure instanceof WriteFailure ? failure : error) };
}

export function refusalIn(
  { name }: Member,
  { reason, message }: { reason: string; message: string },
): Response {
  return { case: "refusal", value: { reason, message: `node ${name}: ${message}` } };
}
