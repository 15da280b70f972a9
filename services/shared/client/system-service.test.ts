import { expect, test } from "vitest";
import { standingIn } from "./system-service.js";

test.each([
  [`jaah:x:${process.getegid()}:`, "", "operator"],
  ["jaah:x:731901:bob,me", "me:x", "pending"],
  ["jaah:x:731901:bob", "me:x", "stranger"],
  ["jaah:x:731901:", "", "stranger"],
  ["", "me:x", "unknown"],
  ["jaah:x:731901:me", "", "unknown"],
])(
  "with the group %j and the user %j from getent, the caller's standing is %s",
  (group, passwd, standing) => {
    expect(standingIn("jaah", (database) => ({ group, passwd })[database].split(":"), 1000)).toBe(standing);
  },
);
