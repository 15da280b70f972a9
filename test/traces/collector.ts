import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { until } from "../support/processes.js";

const plainValue = ({ stringValue, intValue, doubleValue, boolValue, arrayValue }) =>
  arrayValue?.values.map(plainValue) ?? stringValue ?? boolValue ?? Number(intValue ?? doubleValue);

const plainAttributes = (list) => Object.fromEntries(list.map(({ key, value }) => [key, plainValue(value)]));

function spansIn(body) {
  return JSON.parse(body).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        attributes: plainAttributes(span.attributes),
        resource: plainAttributes(resource.attributes),
        ms: Number(BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano)) / 1e6,
      })),
  );
}

/**
 * A mock collector that reads OTLP's JSON. `answer(spans)` gives a status, a body for 200, or "hang" to keep the spans
 * and never reply. `listening` is a server in a sandbox.
 */
export async function startCollector({ listening = undefined, onEnd = onTestFinished } = {}) {
  const collector = {
    url: "",
    requests: [],
    /** All that it has kept, repeats included. */
    spans: [],
    answer: (_spans) => 200,
    of: (id) => collector.spans.filter(({ attributes }) => attributes["gen_ai.conversation.id"] === id),
    /** Waits for a session's last span, and gives each of its spans once. A repeat must be the very same. */
    async trace(id, attempt = 1) {
      const isLast = ({ attributes }) =>
        attributes["jaah.next"] === "none" && attributes["jaah.attempt"] >= attempt;
      await until(
        () => collector.of(id).some(isLast) && collector.of(id).some(({ name }) => name === "session"),
      );
      const byId = new Map();
      for (const span of collector.of(id)) {
        expect(span).toEqual(byId.get(span.spanId) ?? span);
        byId.set(span.spanId, span);
      }
      const spans = [...byId.values()];
      expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
      const pathOf = (span) =>
        span.name === "session" ? "" : `${pathOf(byId.get(span.parentSpanId))}/${span.name}`;
      return {
        spans,
        named: (name) => spans.filter((span) => span.name.startsWith(name)),
        /** Each span with its ancestors below the root, in the order in which they ended. */
        paths: spans.map(pathOf),
      };
    },
  };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).then(String, () => undefined);
    if (body === undefined) return;
    collector.requests.push({ url: request.url, headers: request.headers, body });
    const spans = spansIn(body);
    const answer = await collector.answer(spans);
    const isRefusal = typeof answer === "number" && answer !== 200;
    if (!isRefusal) collector.spans.push(...spans);
    if (answer === "hang") return;
    response.writeHead(isRefusal ? answer : 200, { "content-type": "application/json" });
    response.end(JSON.stringify(typeof answer === "object" ? answer : {}));
  });
  await once(listening ? server.listen(listening) : server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  collector.url = `http://127.0.0.1:${port}`;
  const stop = () => void server.close().closeAllConnections();
  onEnd(stop);
  return Object.assign(collector, {
    stop,
    restart: () => once(server.listen(port, "127.0.0.1"), "listening"),
  });
}

export const otelConfig = ({ url }, more = "") =>
  `[otel]\nendpoint = "${url}"\nprotocol = "http/json"\n${more}`;

export const otelEnv = ({ url }) => ({
  OTEL_EXPORTER_OTLP_ENDPOINT: url,
  OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
});

/** Fails unless the sums over all spans are those of the log. */
export function expectTokensOfLog(spans, events) {
  const sum = (list, name) => list.reduce((total, figures) => total + (figures[name] ?? 0), 0);
  const usage = events.filter(({ kind }) => kind === "usage").map(({ data }) => data);
  const traced = (name) =>
    sum(
      spans.map(({ attributes }) => attributes),
      `gen_ai.usage.${name}`,
    );
  const [read, written] = [sum(usage, "cache_read_tokens"), sum(usage, "cache_write_tokens")];
  expect(traced("input_tokens")).toBe(sum(usage, "input_tokens") + read + written);
  expect(traced("cache_read.input_tokens")).toBe(read);
  expect(traced("cache_write.input_tokens")).toBe(written);
  expect(traced("output_tokens")).toBe(sum(usage, "output_tokens"));
  expect(traced("reasoning.output_tokens")).toBe(sum(usage, "reasoning_tokens"));
}
