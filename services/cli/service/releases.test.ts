import { expect, test } from "vitest";
import { version } from "../../shared/base/installation.js";
import { isOlder, whyOutdated } from "./releases.js";

test("releases are ordered by their numbers, and a pre-release comes before its release", () => {
  const ordered = ["0.1.0", "0.2.0-rc.2", "0.2.0-rc.10", "0.2.0", "0.9.1", "0.10.0", "1.0.0"];
  for (const [at, release] of ordered.entries()) {
    expect(ordered.filter((other) => isOlder(other, release))).toEqual(ordered.slice(0, at));
  }
});

test.each([
  [{ version: "0.1.0" }, expect.stringContaining("0.1.0")],
  [{ version, missingNodejsPath: "/old/node" }, expect.stringContaining("/old/node")],
  [{ version }, undefined],
  [{ version: "999.0.0", missingNodejsPath: "/old/node" }, undefined],
  [{ version: "nightly" }, undefined],
])("only an older service, or one of this release without its Node, is outdated: %j", (status, why) => {
  expect(whyOutdated(status)).toEqual(why);
});
