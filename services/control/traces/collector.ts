import type { Logger } from "pino";
import { type Clock, timedOut, within } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { loadBundle } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import { Undelivered } from "../relays/relay.js";
import { headerValuesIn, readHeaders, withoutValues } from "./headers.js";
import type * as ExporterBundle from "./otlp-exporter.js";
import { type RefusedSpan, sendAcceptable } from "./refusals.js";
import type { SessionTrace } from "./session-trace.js";
import type { TraceSettings } from "./settings.js";
import type { Span } from "./span.js";

export interface Collector {
  /** It throws `Undelivered`. */
  send(trace: SessionTrace, spans: Span[]): Promise<void>;
  /** How many spans it has refused for what they hold, or has acknowledged and yet dropped. OTLP forbids sending those again. */
  rejectedSpans(): number;
}

export async function openCollector(
  { clock, log }: { clock: Clock; log: Logger },
  settings: TraceSettings,
): Promise<Collector> {
  const { headersFile } = settings;
  let headers = await readHeaders(headersFile);
  let rejectedSpans = 0;

  /** A collector's message may quote the key that it was sent. */
  function onWarning(text: string): void {
    const values = [...Object.values(headers), ...headerValuesIn(process.env)];
    const cause = withoutValues(text, values).slice(0, limits.spanContentLength);
    log.warn({ cause }, "the exporter of traces warns");
  }

  dropVariables(settings.ignoredVariables, log);
  const { createExporter } = loadBundle<typeof ExporterBundle>("otlp-exporter");
  const exportSpans = createExporter({ ...settings, headers: () => headers, onWarning });

  async function post(trace: SessionTrace, spans: Span[]): ReturnType<typeof exportSpans> {
    // The file is read each time, so that a token can be rotated under a running service.
    headers = await readHeaders(headersFile).catch((error: unknown) => {
      throw new Undelivered(messageOf(error));
    });
    // The exporter's own timeout is one of silence, which a reply that trickles never meets.
    const result = await within(clock, limits.traceExportMs, exportSpans(trace, spans));
    if (result === timedOut) throw new Undelivered("the collector's reply did not end in time");
    rejectedSpans += Math.min(result.rejectedSpans ?? 0, spans.length);
    return result;
  }

  async function send(trace: SessionTrace, spans: Span[]): Promise<void> {
    const refused = await sendAcceptable(spans, (batch) => post(trace, batch));
    if (refused.length === 0) return;
    rejectedSpans += refused.length;
    const [{ span, status }] = refused as [RefusedSpan];
    const about = { trace_id: trace.traceId, count: refused.length, first: span.name, status };
    log.warn(about, "the collector has refused spans, which are dropped");
  }

  return { send, rejectedSpans: () => rejectedSpans };
}

/** The exporter reads them by itself, and has no option against that. */
function dropVariables(names: string[], log: Logger): void {
  if (names.length === 0) return;
  for (const name of names) delete process.env[name];
  log.warn(
    { names },
    "variables are ignored, as they are malformed or may be for another collector than config.toml's",
  );
}
