import { expect, test } from "vitest";
import { lifetimeFinding } from "./lifetime.js";

const ofSystem = (name) => ({ name, ofUser: false });
const ofUser = (name) => ({ name, ofUser: true });

test.each([
  [true, ofUser("jaahd-0a1b.scope"), true, "ok", "in jaahd-0a1b.scope"],
  [true, ofSystem("jaahd-0a1b.scope"), false, "ok", "in jaahd-0a1b.scope"],
  [true, ofUser("jaahd-0a1b.scope"), false, "warning", "when you log out"],
  [true, ofUser("night.service"), true, "warning", "end with night.service"],
  [true, ofSystem("session-3.scope"), false, "warning", "end with session-3.scope"],
  [true, undefined, false, "warning", "no systemd"],
  [false, ofSystem("jaahd.service"), false, "ok", "in jaahd.service"],
  [false, ofUser("jaahd.service"), false, "warning", "when you log out"],
])(
  "a service with on-demand %s in %o, and lingering %s, is %s",
  (onDemand, unit, doesLinger, status, words) => {
    expect(lifetimeFinding({ onDemand, unit, doesLinger })).toMatchObject([
      { status, detail: expect.stringContaining(words) },
    ]);
  },
);

test("whoever starts a service by hand knows how long it lasts", () => {
  expect(lifetimeFinding({ onDemand: false, doesLinger: false })).toEqual([]);
});
