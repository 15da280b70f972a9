// What the real exporter makes of odd replies. Much of that is read from its log, which a new release may reword.
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { scratchNode } from "../support/node.js";
import { until } from "../support/processes.js";

/** Every export of a session gets this reply. Gives the status once there is nothing more to do. */
async function afterReplies(protocol, body) {
  const server = createServer((request, response) => {
    request.resume().on("end", () => response.end(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const node = scratchNode();
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20s3cret-key",
  };
  const { output } = await node.start({ env });
  await node.ended(await node.launch({ argv: ["true"] }));
  const traces = await until(async () => {
    const { traces } = await node.client.getStatus({});
    return (traces.lagEvents === 0n || traces.stalled.length > 0) && traces;
  });
  return { traces, output };
}

test("a count of dropped spans is at most what was sent, and a key in the reason is not logged", async () => {
  const partialSuccess = { rejectedSpans: "9".repeat(30), errorMessage: "s3cret-key is over its quota" };
  const { traces, output } = await afterReplies("http/json", JSON.stringify({ partialSuccess }));

  expect(Number(traces.rejectedSpans)).toSatisfy((count) => count > 0 && count < 5);
  await until(() => output.stderr.includes("[redacted] is over its quota"));
  expect(output.stderr).not.toContain("s3cret");
});

test.each(["http/json", "http/protobuf"])("a web page in reply to %s is no delivery", async (protocol) => {
  const { traces } = await afterReplies(protocol, "\n<!DOCTYPE html><title>Sign in</title>");
  expect(traces.stalled).toMatchObject([{ error: expect.stringContaining("web page") }]);
});
