import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { createExporter } from "./otlp-exporter.js";
import { sendAcceptable } from "./refusals.js";

test("a pause that is too long for the exporter's own retries is passed on", async () => {
  const server = createServer((_, response) => response.writeHead(429, { "retry-after": "3600" }).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const exportSpans = createExporter({ url, protocol: "http/json", headers: () => ({}), onWarning() {} });

  await expect(sendAcceptable([], (spans) => exportSpans({}, spans))).rejects.toMatchObject({
    advice: { retryAfterMs: 3_600_000 },
  });
});
