import { expect, test } from "vitest";
import { parseDestination } from "./destination.js";
import { hostPatternProblem, matchesPattern, parseHostPatterns } from "./host-patterns.js";
import { hostPresets } from "./host-presets.js";

test.each([
  ["example.com", "example.com:443", true],
  ["example.com", "example.com:80", true],
  ["example.com", "example.com:22", false],
  ["example.com", "www.example.com:443", false],
  ["example.com:8080", "example.com:8080", true],
  ["example.com:8080", "example.com:443", false],
  ["Example.COM.", "EXAMPLE.com:443", true],
  ["example.com", "example.com.:443", true],
  ["bücher.example", "xn--bcher-kva.example:443", true],
  ["*.example.com", "a.b.example.com:443", true],
  ["*.example.com", "example.com:443", false],
  ["*.example.com", "badexample.com:443", false],
  ["*.example.com", "a.example.com.evil.test:443", false],
  ["*.example.co.uk:8443", "a.example.co.uk:8443", true],
  ["127.0.0.1:81", "0x7f.1:81", true],
  ["2130706433:81", "127.0.0.1:81", true],
  ["127.0.0.1:81", "[::ffff:127.0.0.1]:81", true],
  ["fd00:0::5", "[FD00::5]:443", true],
  ["[fd00::5]:81", "[fd00::5]:81", true],
  ["build_cache:81", "build_cache:81", true],
  ["npm", "registry.npmjs.org:443", true],
  ["npm", "npm:443", false],
  ["github", "raw.githubusercontent.com:443", true],
])("%s allows %s: %s", (value, authority, isAllowed) => {
  const destination = parseDestination(authority);
  expect(parseHostPatterns(value).some((pattern) => matchesPattern(pattern, destination))).toBe(isAllowed);
});

test.each([
  ["", "is empty"],
  ["https://example.com", "is a URL"],
  ["example.com/path", "has a path"],
  ["10.0.0.0/8", "is a range"],
  ["me@example.com", "has a user"],
  ["a.example,b.example", "a value of its own"],
  ["*", "every host"],
  ["*:443", "every host"],
  ["*.com", "*.example.com"],
  ["*.com.", "anyone's domain"],
  ["*.co.uk", "anyone's domain"],
  ["*example.com", "whole first label"],
  ["a.*.example.com", "whole first label"],
  ["*.0.0.1", "before an address"],
  [".example.com", "starts with a dot"],
  ["example.com:", "port from 1"],
  ["example.com:0", "port from 1"],
  ["example.com:65536", "port from 1"],
  ["example.com:https", "port from 1"],
  ["example.com\r", "control character"],
  ["exam\u200bple.com", "invisible"],
  ["example..com", "no host name"],
  ["%65xample.com", "no host name"],
  ["1.2.3.4.5", "no host name"],
  ["fe80::1%eth0", "no host name"],
  ["[::1]:80:80", "no host name"],
  [`${"a.".repeat(500)}com`, "no host name"],
  ["0.0.0.0:80", "localhost:PORT"],
  ["pip", "none of the presets npm, pypi"],
])("the pattern %j is refused with advice", (value, advice) => {
  expect(hostPatternProblem(value)).toContain(advice);
  expect(hostPatternProblem(value)).toMatch(/^[ -~…]{1,250}$/);
});

test("every preset is made of good patterns", () => {
  for (const [name, hosts] of hostPresets) expect(parseHostPatterns(name)).toHaveLength(hosts.length);
});

test.each([
  "example.com",
  "*.example.com:443",
  "a@example.com:443",
  "example.com:443/",
  "a\\b:443",
  ":443",
  "-a:443",
])("%j is no destination", (authority) => expect(parseDestination(authority)).toBeUndefined());
