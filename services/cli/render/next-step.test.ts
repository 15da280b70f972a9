import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { SessionSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { nextStepLines } from "./next-step.js";

test.each([
  [undefined, true],
  ["its folder has been deleted", false],
])("for a session whose damage is %j, the advice to resume is %j", (damage, advises) => {
  const session = create(SessionSchema, { sessionId: "s", capabilities: { resume: true }, damage });
  expect(nextStepLines(session, {}).join().includes("resume s")).toBe(advises);
});
