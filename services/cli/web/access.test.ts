import { expect, test, vi } from "vitest";
import { limits } from "../../shared/base/limits.js";
import { createAccess } from "./access.js";

function setUp() {
  const clock = { ms: 0, monotonicMs: () => clock.ms };
  const onRevoke = vi.fn();
  return { clock, onRevoke, access: createAccess(onRevoke, clock) };
}

test.each([
  ["nothing", () => ""],
  ["its start", (token) => token.slice(0, -1)],
  ["more than it", (token) => `${token}a`],
  ["as many characters in more bytes", (token) => `é${token.slice(1)}`],
  ["another console's", () => setUp().access.token],
])("%s does not pass for the token", (_, guess) => {
  const { access } = setUp();
  expect(access.grantOf(access.token).aborted).toBe(false);
  expect(access.grantOf(guess(access.token))).toBeUndefined();
});

test("a code is no token, and a token is no code", () => {
  const { access } = setUp();
  expect(access.grantOf(access.newCode())).toBeUndefined();
  expect(access.redeem(access.token)).toBeUndefined();
});

test("a code that stays unused expires", () => {
  const { access, clock } = setUp();
  const code = access.newCode();
  clock.ms += limits.consoleCodeMs + 1;
  expect(access.redeem(code)).toBeUndefined();
});

test("a second use revokes however late it comes, a wrong code revokes nothing, and the link's token stays", () => {
  const { access, clock, onRevoke } = setUp();
  const code = access.newCode();
  const token = access.redeem(code);
  const revoked = access.grantOf(token);
  clock.ms += 10 * limits.consoleCodeMs;
  expect([access.redeem("wrong"), revoked.aborted]).toEqual([undefined, false]);

  expect([access.redeem(code), access.redeem(code)]).toEqual([undefined, undefined]);

  expect([revoked.aborted, access.grantOf(token)]).toEqual([true, undefined]);
  expect(onRevoke).toHaveBeenCalledOnce();
  expect(access.grantOf(access.token).aborted).toBe(false);
});
