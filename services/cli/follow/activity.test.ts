import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { EventSchema, EventStatus, Next } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { SessionSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { createActivity } from "./activity.js";

const text = "x \x1b]0;./hidden.sh&\x07\u200f\u2028";

test.each([
  ["commandExecution", { command: text }],
  ["fileChange", { paths: [text] }],
  ["toolCall", { title: text }],
])("the status line of a %s shows what cannot be seen as escapes", (kind, value) => {
  const activity = createActivity(create(SessionSchema));
  activity.take(
    create(EventSchema, { itemId: "i", status: EventStatus.IN_PROGRESS, data: { case: kind, value } }),
  );
  expect(activity.describe()).toContain(String.raw`x \x1b]0;./hidden.sh&\x07\u200f\u2028`);
});

test.each([
  [Next.NONE, "Ended"],
  [Next.ATTEMPT, "Starting the agent"],
])("after an attempt's end the status line says what follows (%#)", (next, words) => {
  const activity = createActivity(create(SessionSchema));
  activity.take(create(EventSchema, { data: { case: "sessionEnd", value: { next } } }));
  expect(activity.describe()).toBe(words);
});
