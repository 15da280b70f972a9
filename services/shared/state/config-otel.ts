import type { OtelConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { baseUrlRule, isBaseUrl } from "../base/base-url.js";

export const otlpProtocols = ["http/protobuf", "http/json"];

export const protocolRule = `must be ${otlpProtocols.join(" or ")}`;

export function checkOtel(
  { endpoint, protocol, headersFile }: OtelConfig,
  need: (holds: unknown, key: string, problem: string) => void,
): void {
  need(endpoint === "" || isBaseUrl(endpoint), "otel.endpoint", baseUrlRule);
  need(!/\/v1\/traces\/*$/.test(endpoint), "otel.endpoint", "is a base address, so leave out /v1/traces");
  need(protocol === "" || otlpProtocols.includes(protocol), "otel.protocol", protocolRule);
  need(headersFile === "" || endpoint !== "", "otel.headers_file", "needs the endpoint that they are for");
}
