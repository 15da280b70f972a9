import { expect, test, vi } from "vitest";
import { parseDestination } from "../../../services/shared/sandbox/destination.js";
import { createAllowList } from "./allow-list.js";
import { createGuard } from "./guard.js";

const [outside, own] = ["93.184.216.34", "93.184.216.1"];

/** Nothing here has a socket. */
async function judge(listed, authority, { found = [outside], answer } = {}) {
  const resolve = vi.fn(async () => found);
  const ask = answer && vi.fn(async () => answer);
  const guard = createGuard({ list: createAllowList(listed), ownAddresses: () => [own], ask });
  const verdict = await guard.judge(parseDestination(authority), resolve, new AbortController().signal);
  return { verdict, lookups: resolve.mock.calls.length, questions: ask?.mock.calls };
}

test.each([
  ["127.0.0.1", "private_address"],
  ["127.8.8.8", "private_address"],
  ["::1", "private_address"],
  ["0.0.0.0", "private_address"],
  ["::", "private_address"],
  ["10.1.2.3", "private_address"],
  ["172.31.0.1", "private_address"],
  ["192.168.0.1", "private_address"],
  ["100.64.0.1", "private_address"],
  ["224.0.0.1", "private_address"],
  ["255.255.255.255", "private_address"],
  ["fd12::1", "private_address"],
  ["fec0::1", "private_address"],
  ["::7f00:1", "private_address"],
  ["64:ff9b::a00:1", "private_address"],
  ["2002:a00:1::", "private_address"],
  [own, "private_address"],
  ["169.254.169.254", "link_local"],
  ["64:ff9b::a9fe:a9fe", "link_local"],
  ["fe80::1", "link_local"],
  ["fd00:ec2::254", "link_local"],
])("an allowed name that resolves to %s is refused as %s", async (address, reason) => {
  const { verdict } = await judge(["a.example"], "a.example:443", { found: [address] });
  expect(verdict).toEqual({ is: "denied", reason, address });
});

// biome-ignore format: a row reads best on one line
test.each([
  ["public addresses", ["a.example"], "a.example:443", [outside, "2606:2800::1", "64:ff9b::5db8:d822"], [outside, "2606:2800::1", "64:ff9b::5db8:d822"], 1],
  ["only the public one of a mixture", ["a.example"], "a.example:443", ["10.0.0.1", outside], [outside], 1],
  ["a private one that is listed", ["a.example", "10.0.0.1"], "a.example:443", ["10.0.0.2", "10.0.0.1"], ["10.0.0.1"], 1],
  ["none if that is listed with another port", ["a.example", "10.0.0.1:22"], "a.example:443", ["10.0.0.1"], undefined, 1],
  ["loopback where localhost is listed", ["a.example", "localhost"], "a.example:80", ["::1", "127.0.0.2"], ["::1"], 1],
  ["both addresses of localhost", ["localhost:81"], "localhost:81", [], ["127.0.0.1", "::1"], 0],
  ["the listed address of localhost", ["127.0.0.1:81"], "localhost:81", [], ["127.0.0.1"], 0],
  ["a listed address, however it is spelt", ["10.0.0.1"], "0xa.1:80", [], ["10.0.0.1"], 0],
  ["none for a name that is not allowed, with no look-up", ["a.example"], "b.example:443", [outside], undefined, 0],
  ["none for the address of an allowed name", ["a.example"], `${outside}:443`, [outside], undefined, 0],
])("the guard gives %s", async (_, listed, authority, found, addresses, lookups) => {
  const result = await judge(listed, authority, { found });
  expect([result.verdict.addresses, result.lookups]).toEqual([addresses, lookups]);
});

// biome-ignore format: a row reads best on one line
test.each([
  ["a.example:443", "once", { is: "allowed", reason: "once", addresses: [outside] }, undefined, 1],
  ["a.example:443", "no", { is: "denied", reason: "declined" }, undefined, 0],
  ["a.example:443", "unanswered", { is: "denied", reason: "unanswered" }, undefined, 0],
  ["10.0.0.1:80", "once", { is: "allowed", reason: "once", addresses: ["10.0.0.1"] }, "private network", 0],
  ["2130706433:80", "session", { is: "allowed", reason: "session", addresses: ["127.0.0.1"] }, "loopback", 0],
  [`${own}:80`, "no", { is: "denied", reason: "declined" }, "the node itself", 0],
])("a question about %s that is answered with %s", async (authority, answer, verdict, caution, lookups) => {
  const result = await judge([], authority, { answer });
  expect(result).toMatchObject({ verdict, lookups });
  expect(result.questions[0][1]).toEqual(caution && expect.stringContaining(caution));
});

test("a yes to a name is none to the private address behind it", async () => {
  const { verdict } = await judge([], "a.example:443", { answer: "session", found: ["10.0.0.1"] });
  expect(verdict).toEqual({ is: "denied", reason: "private_address", address: "10.0.0.1" });
});

test.each([
  "169.254.169.254:80",
  "[::ffff:169.254.169.254]:80",
  "[fe80::1]:80",
  "100.100.100.200:80",
  "0.0.0.0:80",
])("nobody is asked about %s", async (authority) => {
  const { verdict, questions } = await judge([], authority, { answer: "session" });
  expect([verdict.is, questions]).toEqual(["denied", []]);
});
