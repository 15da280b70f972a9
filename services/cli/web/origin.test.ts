import { expect, test } from "vitest";
import { whyForeign } from "./origin.js";

test.each([
  ["127.0.0.1:7700", undefined, true],
  ["127.0.0.1:7700", "http://127.0.0.1:7700", true],
  ["localhost:7700", "http://localhost:7700", true],
  [undefined, undefined, false],
  ["127.0.0.1", undefined, false],
  ["127.0.0.1:7701", undefined, false],
  ["rebound.test:7700", "http://rebound.test:7700", false],
  ["localhost.rebound.test:7700", undefined, false],
  ["127.0.0.1:7700", "http://127.0.0.1:3000", false],
  ["127.0.0.1:7700", "http://localhost:7700", false],
  ["127.0.0.1:7700", "https://127.0.0.1:7700", false],
  ["127.0.0.1:7700", "null", false],
  ["127.0.0.1:7700", "", false],
])("on port 7700, Host %s with Origin %s is the console's own: %s", (host, origin, isOwn) => {
  expect(whyForeign({ host, origin }, 7700) === undefined).toBe(isOwn);
});

test("on port 80 a browser names no port", () => {
  expect(whyForeign({ host: "localhost", origin: "http://localhost" }, 80)).toBeUndefined();
});
