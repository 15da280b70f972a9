import { Code, ConnectError } from "@connectrpc/connect";
import { expect, test } from "vitest";
import { refusal } from "../../shared/base/errors.js";
import { resultOf } from "../operations/failures.js";
import { hangUpOf, isCausedBy } from "./hang-up.js";

test.each([
  [undefined, "Canceled"],
  [new Error("read ECONNRESET"), "Canceled"],
  [new ConnectError("http/2 stream closed with error code INTERNAL_ERROR", Code.Internal), "Canceled"],
  [new ConnectError("the operation timed out", Code.DeadlineExceeded), "DeadlineExceeded"],
  [refusal("SHUTTING_DOWN", "the service is stopping"), "SHUTTING_DOWN"],
])("a call that is aborted with %s ends as %s", (reason, result) => {
  expect(resultOf(hangUpOf(AbortSignal.abort(reason)))).toBe(result);
});

test("a failure that only comes after a hang-up is not put down to it", () => {
  const signal = AbortSignal.abort(new Error("gone"));
  expect(isCausedBy(signal, new Error("wrapped", { cause: signal.reason }))).toBe(true);
  expect(isCausedBy(signal, new TypeError("a bug"))).toBe(false);
  expect(isCausedBy(new AbortController().signal, AbortSignal.abort().reason)).toBe(false);
});
