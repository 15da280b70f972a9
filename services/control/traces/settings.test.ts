import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { OtelConfigSchema } from "../../../gen/jaah/store/v1/config_pb.js";
import { checkOtel } from "../../shared/state/config-otel.js";
import { shownUrl, tracingOf } from "./settings.js";

const otlp = (given) =>
  Object.fromEntries(Object.entries(given).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]));
const on = (settings) => ({ is: "on", settings });
const unusable = (name) => ({ is: "unusable", error: expect.stringContaining(name) });
const [a, b] = ["http://a.test", "http://b.test"];

test.each([
  [{ captureContent: true }, otlp({ ENDPOINT: " " }), { is: "off" }],
  [
    {},
    otlp({ ENDPOINT: `${a}/x/` }),
    on({ url: `${a}/x/v1/traces`, protocol: "http/protobuf", captureContent: false }),
  ],
  [{}, otlp({ ENDPOINT: a, TRACES_ENDPOINT: `${b}/in` }), on({ url: `${b}/in` })],
  [{}, otlp({ ENDPOINT: a, PROTOCOL: "grpc", TRACES_PROTOCOL: "http/json" }), on({ protocol: "http/json" })],
  [{}, otlp({ ENDPOINT: a, PROTOCOL: "grpc" }), unusable("OTLP_PROTOCOL")],
  [{}, otlp({ ENDPOINT: `${a}/?k=v/` }), on({ url: `${a}/v1/traces?k=v/` })],
  [{}, otlp({ ENDPOINT: a, HEADERS: " a = Basic%20k==, b=c d," }), { is: "on" }],
  ...["Authorization: Basic k==", "Authorization: k", "a=1,k", "a=", "a=1;k", "a=%", "a=%0A"].map(
    (HEADERS) => [
      {},
      otlp({ ENDPOINT: a, HEADERS }),
      { is: "unusable", error: "OTEL_EXPORTER_OTLP_HEADERS must be of the form name=value,name=value" },
    ],
  ),
  [
    { endpoint: a },
    otlp({ ENDPOINT: a, HEADERS: "k" }),
    on({ ignoredVariables: ["OTEL_EXPORTER_OTLP_HEADERS"] }),
  ],
  [{}, otlp({ ENDPOINT: "localhost:4318" }), unusable("OTLP_ENDPOINT")],
  [{}, { ...otlp({ ENDPOINT: a }), OTEL_SDK_DISABLED: "TRUE" }, { is: "off" }],
  [{}, { ...otlp({ ENDPOINT: a }), OTEL_TRACES_EXPORTER: "none" }, { is: "off" }],
  [{}, { ...otlp({ ENDPOINT: a }), OTEL_TRACES_EXPORTER: "console, otlp" }, { is: "on" }],
  [{ endpoint: a }, { OTEL_SDK_DISABLED: "true" }, { is: "on" }],
  [{ endpoint: a }, otlp({ ENDPOINT: `${a}/`, HEADERS: "k=v" }), on({ ignoredVariables: [] })],
  [
    { endpoint: a },
    otlp({ METRICS_ENDPOINT: b, HEADERS: "k=v", TRACES_HEADERS: "k=v", TIMEOUT: "5" }),
    on({ ignoredVariables: Object.keys(otlp({ HEADERS: 1, TRACES_HEADERS: 1 })) }),
  ],
  [{ endpoint: a }, otlp({ PROTOCOL: "grpc" }), on({ protocol: "http/protobuf" })],
  [
    { endpoint: a },
    otlp({ ENDPOINT: b, PROTOCOL: "http/json" }),
    on({ protocol: "http/protobuf", ignoredVariables: Object.keys(otlp({ ENDPOINT: 1, PROTOCOL: 1 })) }),
  ],
])("config %j with the variables %j", (config, env, expected) => {
  expect(tracingOf(create(OtelConfigSchema, config), env)).toMatchObject(expected);
});

test.each([
  [{ endpoint: "a.test:4318" }, "otel.endpoint"],
  [{ endpoint: `${a}/v1/traces` }, "otel.endpoint"],
  [{ endpoint: "http://me:secret@a.test" }, "otel.endpoint"],
  [{ endpoint: a, protocol: "grpc" }, "otel.protocol"],
  [{ headersFile: "h" }, "otel.headers_file"],
])("%j is refused", (config, key) => {
  const refused = [];
  checkOtel(create(OtelConfigSchema, config), (holds, name) => holds || refused.push(name));
  expect(refused).toEqual([key]);
});

test("an address is shown without its password and query", () => {
  expect(shownUrl("https://me:secret@a.test/in?key=secret")).toBe("https://a.test/in");
});
