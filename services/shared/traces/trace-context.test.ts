import { expect, test } from "vitest";
import { otelVariables } from "./otel-variables.js";
import { soundContext } from "./trace-context.js";

const ids = "4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7";

test.each([
  ["as it should be", `00-${ids}-01`, `00-${ids}-01`],
  ["not sampled", `00-${ids}-00`, `00-${ids}-00`],
  ["with a line's end", ` 00-${ids}-01\r\n`, `00-${ids}-01`],
  ["of a later version", `cc-${ids}-01-more`, `00-${ids}-01`],
  ["of the forbidden version", `ff-${ids}-01`, ""],
  ["with more than its version has", `00-${ids}-01-more`, ""],
  ["in upper case", `00-${ids.toUpperCase()}-01`, ""],
  ["with a trace id of zeros", `00-${"0".repeat(32)}-00f067aa0ba902b7-01`, ""],
  ["with a span id of zeros", `00-${"a".repeat(32)}-${"0".repeat(16)}-01`, ""],
  ["given twice", `00-${ids}-01, 00-${ids}-01`, ""],
  ["cut short", `00-${ids}`, ""],
])("a traceparent that is %s", (_how, traceparent, kept) => {
  const tracestate = "a=b";
  expect(soundContext({ traceparent, tracestate })).toEqual({
    traceparent: kept,
    tracestate: kept && tracestate,
  });
});

test.each(["a=b\r\nc: d", `a=${"b".repeat(600)}`])(
  "a bad tracestate is dropped, and its parent kept (%#)",
  (tracestate) => {
    const traceparent = `00-${ids}-01`;
    expect(soundContext({ traceparent, tracestate })).toEqual({ traceparent, tracestate: "" });
  },
);

test("a service gets only the variables for traces, with absolute paths", () => {
  const env = {
    OTEL_EXPORTER_OTLP_CERTIFICATE: "ca.pem",
    OTEL_EXPORTER_OTLP_LOGS_HEADERS: "a=b",
    OTEL_LOG_LEVEL: "x",
  };
  expect(otelVariables(env)).toEqual({ OTEL_EXPORTER_OTLP_CERTIFICATE: `${process.cwd()}/ca.pem` });
});
