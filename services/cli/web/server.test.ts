import { expect, onTestFinished, test } from "vitest";
import { listen } from "./server.js";

async function listening(port) {
  const listener = await listen(port);
  onTestFinished(() => listener.server.close());
  return listener;
}

test("without a port each start has its own origin, and a chosen port that is taken is refused", async () => {
  const first = await listening(0);
  const { port } = first.server.address();
  expect((await listening(0)).origin).not.toBe(first.origin);
  await expect(listen(port)).rejects.toThrow(`port ${port}: it is taken`);
});

test("until its node is reached, the console says that it is starting", async () => {
  const { origin } = await listening(0);
  expect((await fetch(origin)).status).toBe(503);
});
