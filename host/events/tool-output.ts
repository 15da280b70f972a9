import type { ToolFacts } from "../../services/shared/agents/reading/reader.js";
import type { Redactor, StreamRedactor } from "../../services/shared/base/redaction.js";
import { createSafeStream } from "./growing-text.js";
import { shortId } from "./short-id.js";
import { type EndedText, type ItemText, inMemory } from "./text-store.js";

type OutputFacts = Pick<ToolFacts, "output" | "outputDelta">;

/** A running tool's output, which comes as deltas, as snapshots of all so far, or as both. */
export interface ToolOutput {
  add(facts: OutputFacts): void;
  /** What has not been shown yet. */
  takeNew(): string;
  /** What it holds of snapshots. Deltas count in the text store. */
  heldBytes(): number;
  /** All of it, and the little that is needed to tell what a later update adds. */
  end(ifNone: () => string | undefined): { text?: EndedText; trace: OutputTrace };
}

export interface OutputTrace {
  /** Kept only while it is inside what could be a key, which a later update may complete. */
  stream?: StreamRedactor;
  byDeltas: boolean;
  /** Of the last snapshot. A short one is its own digest. */
  length: number;
  digest: string;
}

export function createToolOutput(redactor: Redactor, deltas: ItemText): ToolOutput {
  let stream = createSafeStream(redactor);
  let byDeltas = false;
  let snapshot: string | undefined;
  let shownSnapshot = "";

  function growthOfSnapshot(): string {
    const before = shownSnapshot;
    shownSnapshot = snapshot ?? "";
    // Many times faster than `startsWith` on long text.
    const grew = shownSnapshot.slice(0, before.length) === before;
    // V8 makes a slice point into its whole string, so the event gets a copy.
    if (grew) return structuredClone(stream.push(shownSnapshot.slice(before.length)));
    // A rewritten snapshot waits for the final event. It may end inside a key, so the stream has to see it.
    stream = createSafeStream(redactor);
    stream.push(shownSnapshot);
    return "";
  }

  return {
    add({ output, outputDelta }: OutputFacts): void {
      snapshot = output ?? snapshot;
      if (!outputDelta) return;
      byDeltas = true;
      deltas.append(stream.push(outputDelta));
    },
    takeNew: (): string => (byDeltas ? deltas.takeNew() : growthOfSnapshot()),
    heldBytes: (): number => Buffer.byteLength(snapshot ?? ""),
    end(ifNone: () => string | undefined): { text?: EndedText; trace: OutputTrace } {
      if (!byDeltas) snapshot ??= ifNone();
      const last = createSafeStream(redactor);
      const whole = snapshot === undefined ? undefined : last.push(snapshot);
      const held = last.flush();
      const text = whole === undefined ? undefined : whole + held;
      const trace: OutputTrace = {
        byDeltas,
        length: snapshot?.length ?? 0,
        digest: shortId(snapshot ?? ""),
      };
      if (!byDeltas) {
        if (held !== "") trace.stream = last;
        return { text: text === undefined ? undefined : { tail: text, length: text.length }, trace };
      }
      const rest = stream.flush();
      if (rest !== "") trace.stream = stream;
      deltas.append(rest);
      return { text: fullerOf(deltas.end(), text), trace };
    },
  };
}

/** A snapshot beside deltas is a summary of them, unless it has all that they have. */
function fullerOf(deltas: EndedText, snapshot: string | undefined): EndedText {
  if (snapshot === undefined || snapshot.length < deltas.length) return deltas;
  const streamed = inMemory(deltas);
  const hasAll = snapshot.startsWith(streamed.tail) || snapshot.endsWith(streamed.tail);
  return hasAll ? { tail: snapshot, length: snapshot.length } : streamed;
}

/** What an update adds to the output of a call that has ended. It moves the trace on. */
export function lateOutput(
  trace: OutputTrace,
  { output, outputDelta }: OutputFacts,
  redactor: Redactor,
): string {
  const shown = (piece: string): string => {
    trace.stream ??= createSafeStream(redactor);
    return structuredClone(trace.stream.push(piece) + trace.stream.flush());
  };
  if (outputDelta) {
    trace.byDeltas = true;
    return shown(outputDelta);
  }
  if (trace.byDeltas || !output) return "";
  const grew = shortId(output.slice(0, trace.length)) === trace.digest;
  const fresh = grew ? output.slice(trace.length) : output;
  trace.length = output.length;
  trace.digest = shortId(output);
  return shown(fresh);
}
