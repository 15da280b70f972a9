import { expect, test } from "vitest";
import { writeFaultOf } from "./write-faults.js";

test.each([
  ["call", "EIO", "sound", "session"],
  ["call", "EIO", "broken", "node"],
  ["call", "ENOSPC", "sound", "session"],
  ["call", "ENOSPC", "broken", "node"],
  ["call", "ENOENT", "broken", "lasting"],
  ["launch", "EIO", "sound", "session"],
  ["launch", "ENOSPC", "sound", "node"],
  ["launch", "EACCES", "sound", "lasting"],
  ["launch", "EACCES", "broken", "node"],
])("a %s that meets %s in a %s store has a fault of the kind %s", async (kind, code, store, fault) => {
  const failure = new Error("cannot write", { cause: Object.assign(new Error(), { code }) });
  const takesWrites = async () => store === "sound";
  expect(await writeFaultOf(failure, { isLaunch: kind === "launch", takesWrites })).toBe(fault);
});
