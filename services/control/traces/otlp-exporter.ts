// The official exporter. It is a bundle of its own, which only a service that exports traces loads.
import { hostname } from "node:os";
import {
  createTraceState,
  DiagLogLevel,
  diag,
  type HrTime,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
} from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { version } from "../../shared/base/installation.js";
import { type ExportNotes, notesIn } from "./export-notes.js";
import type { SessionTrace } from "./session-trace.js";
import type { Attributes, Span } from "./span.js";

type ReadableSpan = Parameters<ProtobufExporter["export"]>[0][number];

export interface ExporterOptions {
  url: string;
  protocol: string;
  /** They are laid over those of the variables. */
  headers(): Record<string, string>;
  /** It hears of a bad variable, and of why a collector has dropped spans. */
  onWarning(text: string): void;
}

export interface ExportResult extends ExportNotes {
  /** Set unless the reply was a success. Its `code` is an errno or an HTTP status. */
  error?: Error & { code?: unknown };
}

export type Exporter = (trace: SessionTrace, spans: Span[]) => Promise<ExportResult>;

// The serialiser groups spans by the identity of this object.
const instrumentationScope = { name: "jaah", version };

export function createExporter({ url, protocol, headers, onWarning }: ExporterOptions): Exporter {
  const ignore = (): void => {};
  /** The exporter logs them just before it gives that export's result, with no I/O between. */
  let notes: ExportNotes = {};

  function info(...words: unknown[]): void {
    notes = { ...notes, ...notesIn(words) };
  }

  function warn(...words: unknown[]): void {
    info(...words);
    onWarning(words.filter((word) => typeof word === "string").join(" "));
  }

  const logger = { error: warn, warn, info, debug: ignore, verbose: ignore };
  diag.setLogger(logger, { logLevel: DiagLogLevel.INFO, suppressOverrideMessage: true });
  const own = { "service.name": "jaah", "service.version": version, "host.name": hostname() };
  const resource = resourceFromAttributes(own).merge(detectResources({ detectors: [envDetector] }));
  const options = { url, headers: async () => headers() };
  const exporter = protocol === "http/json" ? new JsonExporter(options) : new ProtobufExporter(options);

  return (trace, spans) =>
    new Promise((resolve) => {
      const readable = spans.map((span) => readableSpan(span, trace, resource));
      exporter.export(readable, ({ code, error }) => {
        resolve({ ...notes, error: code === 0 ? undefined : (error ?? new Error("the export failed")) });
        notes = {};
      });
    });
}

/** The SDK's tracer would choose ids of its own, so the exporter gets finished spans. */
function readableSpan(
  span: Span,
  { traceId, tracestate, parentId }: SessionTrace,
  resource: Resource,
): ReadableSpan {
  const { startMs, endMs = startMs, error, link } = span;
  const traceFlags = TraceFlags.SAMPLED;
  const traceState = tracestate === "" ? undefined : createTraceState(tracestate);
  const contextOf = (spanId: string): SpanContext => ({
    traceId,
    spanId,
    traceFlags,
    traceState,
    isRemote: spanId === parentId,
  });
  return {
    name: span.name,
    kind: span.isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
    spanContext: () => contextOf(span.id),
    parentSpanContext: span.parentId === undefined ? undefined : contextOf(span.parentId),
    startTime: hrTime(startMs),
    endTime: hrTime(endMs),
    duration: hrTime(endMs - startMs),
    ended: true,
    status: error ? { code: SpanStatusCode.ERROR, message: error.message } : { code: SpanStatusCode.UNSET },
    attributes: withValues({ ...span.attributes, "error.type": error?.type }),
    events: (span.events ?? []).map(({ name, atMs, attributes }) => ({
      name,
      time: hrTime(atMs),
      attributes: withValues(attributes),
    })),
    links: link ? [{ context: { ...link, traceFlags, isRemote: true } }] : [],
    resource,
    instrumentationScope,
    droppedAttributesCount: 0,
    droppedEventsCount: span.droppedEvents ?? 0,
    droppedLinksCount: 0,
  };
}

function hrTime(ms: number): HrTime {
  return [Math.floor(ms / 1000), Math.floor(ms % 1000) * 1e6];
}

function withValues(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
