import { EventStatus } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { ToolFacts } from "../../services/shared/agents/reading/reader.js";
import { sizeOf } from "../../services/shared/base/size.js";
import { type CallItemOptions, startCallItem } from "./call-item.js";
import { type EndedCall, endedCall } from "./ended-call.js";
import type { Place } from "./event-writer.js";
import { createPacer } from "./growing-text.js";
import { digestOf } from "./short-id.js";
import type { TextStore } from "./text-store.js";
import { merged, resultText, statusOf } from "./tool-data.js";
import { createToolOutput } from "./tool-output.js";

export interface CallNews extends ToolFacts {
  /** The text that the call opens with. It is the output, unless other content or output follows. */
  opening?: string;
  /** The text of a permission request. It describes what is yet to run, and so is no output. */
  asked?: string;
}

/** The item of a tool call that has started. */
export interface OpenCall {
  /** No getter: V8 keeps the accessors of each new object in the old generation, and all that they close over. */
  place(): Place;
  /** Its permission was refused, so it ends as declined. */
  refused: boolean;
  /** About how much memory it holds, as of the last `add`. */
  heldBytes: number;
  facts(): ToolFacts;
  /** Takes a frame's facts, and shows what is new unless the frame ends the call. */
  add(news: CallNews): void;
  /** Gives the final event. */
  end(ended: "completed" | "failed"): EndedCall;
}

export interface CallOptions extends CallItemOptions {
  store: TextStore;
}

export function openCall(options: CallOptions, place: Place, first: ToolFacts): OpenCall {
  const { clock, redactor, store } = options;
  const output = createToolOutput(redactor, store.open(sendOutput));
  let facts = merged({}, first);
  let measured: ToolFacts = {};
  let factBytes = 0;
  let opening: string | undefined;
  let askedDigest: string | undefined;
  const pacer = createPacer(clock, sendOutput);
  const item = startCallItem(options, place, facts);

  function sendOutput(): boolean {
    const fresh = output.takeNew();
    if (fresh !== "") item.write(EventStatus.IN_PROGRESS, { facts: {}, output: fresh });
    return fresh !== "";
  }

  /** The output of a call that gave none while it ran. */
  function quietOutput(): string | undefined {
    const isOutput = opening !== undefined && !call.refused && digestOf(opening) !== askedDigest;
    const texts = [isOutput ? opening : undefined, resultText(item.kind, facts)];
    return texts.filter(Boolean).join("\n") || undefined;
  }

  const call: OpenCall = {
    place: (): Place => item.place,
    refused: false,
    heldBytes: 0,
    facts: (): ToolFacts => facts,
    add(news: CallNews): void {
      facts = merged(facts, news);
      output.add(news);
      if (news.contentCount !== undefined || news.opening !== undefined) opening = news.opening;
      if (news.asked !== undefined) askedDigest = digestOf(news.asked);
      item.follow(facts, news.ended !== undefined);
      if (news.ended) return;
      factBytes += growthBetween(measured, facts);
      measured = facts;
      call.heldBytes = factBytes + output.heldBytes() + (opening?.length ?? 0);
      if (news.output || news.outputDelta) pacer.poke();
    },
    end(ended: "completed" | "failed"): EndedCall {
      pacer.stop();
      const { text, trace } = output.end(quietOutput);
      const { diffs, exitCode } = facts;
      const status = call.refused ? EventStatus.DECLINED : statusOf(item.kind, { ended, exitCode });
      item.write(status, { facts, diffs, exitCode, output: text?.tail }, text?.head);
      return endedCall({ place: item.place, kind: item.kind, status, trace }, facts);
    },
  };
  return call;
}

/** Only the facts that changed are measured, so a large input is not walked again for each line of output. */
function growthBetween(before: ToolFacts, after: ToolFacts): number {
  let bytes = 0;
  for (const name of Object.keys(after) as (keyof ToolFacts)[]) {
    if (after[name] !== before[name]) bytes += sizeOf(after[name]) - sizeOf(before[name]);
  }
  return bytes;
}
