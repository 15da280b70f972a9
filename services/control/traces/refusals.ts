// What a collector's refusal means for a batch of spans.
import { isRetryableStatus } from "../../shared/base/retry.js";
import { causeOf } from "../relays/post.js";
import { Undelivered } from "../relays/relay.js";
import type { ExportResult } from "./otlp-exporter.js";
import type { Span } from "./span.js";

export interface RefusedSpan {
  span: Span;
  status: number;
}

const tooLarge = 413;
const badData: ReadonlySet<unknown> = new Set([400, 422]);

/**
 * Sends all the spans that the collector will take, and gives those that it refuses even alone. To try those again
 * would hold up the rest of their session for ever. Any other failure throws `Undelivered`.
 */
export async function sendAcceptable(
  all: Span[],
  post: (spans: Span[]) => Promise<ExportResult>,
): Promise<RefusedSpan[]> {
  let takesEmptyBatch = false;

  async function send(spans: Span[]): Promise<RefusedSpan[]> {
    const { error, retryAfterMs, isWebPage } = await post(spans);
    if (isWebPage)
      throw new Undelivered("the address answers with a web page, so it is no collector", { refused: true });
    if (error === undefined) return [];
    if (error.code !== tooLarge && !badData.has(error.code)) throw undelivered(error, retryAfterMs);
    if (badData.has(error.code) && !takesEmptyBatch) {
      // A wrong protocol, port or key can be a 400 too, and must cost no span.
      const general = await post([]);
      if (general.error !== undefined) throw undelivered(general.error, general.retryAfterMs);
      takesEmptyBatch = true;
    }
    if (spans.length === 1) return spans.map((span) => ({ span, status: Number(error.code) }));
    const half = Math.ceil(spans.length / 2);
    return [...(await send(spans.slice(0, half))), ...(await send(spans.slice(half)))];
  }

  return send(all);
}

function undelivered(error: Error & { code?: unknown }, retryAfterMs?: number): Undelivered {
  const { code } = error;
  if (typeof code === "number")
    return new Undelivered(`the collector answered ${code}`, { refused: !isRetryableStatus(code) });
  // The exporter does not say which status it was.
  if (error.message.includes("retryable status"))
    return new Undelivered("the collector is overloaded or unavailable (429, 502, 503 or 504)", {
      retryAfterMs,
    });
  return new Undelivered(causeOf(error));
}
