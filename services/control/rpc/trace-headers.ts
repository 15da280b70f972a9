import type { HandlerContext } from "@connectrpc/connect";

/** A request with the trace context of W3C's headers, unless its own fields give one. */
export function withTraceHeaders<Request extends { traceparent: string }>(
  request: Request,
  { requestHeader }: HandlerContext,
): Request {
  if (request.traceparent !== "") return request;
  const traceparent = requestHeader.get("traceparent") ?? "";
  return { ...request, traceparent, tracestate: requestHeader.get("tracestate") ?? "" };
}
