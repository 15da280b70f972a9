import type { ToolCallRef } from "../../gen/jaah/runtime/v1/request_pb.js";
import type { ToolFacts } from "../../services/shared/agents/reading/reader.js";
import { limits } from "../../services/shared/base/limits.js";
import { type AskedCall, askedCall, callRef } from "./asked-call.js";
import { type EndedCall, lateNews } from "./ended-call.js";
import type { ToolMention } from "./facts.js";
import { type CallNews, type CallOptions, type OpenCall, openCall } from "./open-call.js";
import { createRecent } from "./recent.js";
import { shortId } from "./short-id.js";
import type { Source, Subagents } from "./subagents.js";
import type { TextItems } from "./text-items.js";
import { merged, toolData } from "./tool-data.js";

/** Merges the mentions of tool calls into items, by session and the agent's id for the call. */
export interface ToolCalls {
  /** Says whether the mention named a call. */
  update(source: Source, mention: ToolMention): boolean;
  /** Takes the tool call of a permission request. */
  ask(source: Source, mention: ToolMention): AskedCall;
  /** Says what a permission request was about, and notes a refusal. */
  decide(source: Source, mention: ToolMention, refused: boolean): ToolCallRef;
  /** Ends the calls that were refused, since an agent may never mention them again. */
  endRefused(): void;
  failOpen(): void;
  hasOpen(): boolean;
  /** Whether a call is open that does more than wait for a subagent. */
  isRunning(): boolean;
}

export interface ToolCallsOptions extends CallOptions {
  texts: TextItems;
  subagents: Subagents;
  /** An open call is about to be given up, to make room for another. */
  onTooMany(): void;
}

export function createToolCalls(options: ToolCallsOptions): ToolCalls {
  const { writer, redactor, texts, subagents, onTooMany } = options;
  const open = new Map<string, OpenCall>();
  const ended = createRecent<EndedCall>(limits.endedCalls);
  /** The child that works for as long as an open call does. */
  const children = new Map<string, string>();
  let openBytes = 0;

  function keyOf({ session }: Source, { callId }: ToolMention): string | undefined {
    return callId === undefined ? undefined : `${session} ${shortId(callId)}`;
  }

  function add(key: string, source: Source, news: CallNews): void {
    let call = open.get(key);
    if (call === undefined) {
      if (!news.ended && open.size >= limits.openCalls) giveUpOldest();
      texts.interrupt(source.subagentId);
      call = openCall(options, writer.newItem(source.subagentId), news);
      open.set(key, call);
      ended.delete(key);
    }
    openBytes -= call.heldBytes;
    call.add(news);
    openBytes += call.heldBytes;
    if (news.delegation) subagents.delegated(news.delegation);
    if (news.delegation?.state === "with_call") children.set(key, shortId(news.delegation.ref));
    if (news.ended) end(key, call, news.ended);
    if (openBytes > limits.openCallBytes) giveUpLargest();
  }

  function end(key: string, call: OpenCall, how: "completed" | "failed"): EndedCall {
    texts.interrupt(call.place().subagentId);
    const ref = children.get(key);
    if (ref !== undefined) subagents.delegated({ ref, state: how });
    children.delete(key);
    open.delete(key);
    openBytes -= call.heldBytes;
    const past = call.end(how);
    ended.set(key, past);
    return past;
  }

  /** Stores all that is known of the call. What the agent says of it later is late news, its real end too. */
  function giveUp(key: string, call: OpenCall): void {
    onTooMany();
    end(key, call, "failed").givenUp = !call.refused;
  }

  function giveUpOldest(): void {
    const [oldest] = open;
    if (oldest) giveUp(...oldest);
  }

  /** The very largest call does not count: the size of a frame bounds it, and it must not drive out the rest. */
  function giveUpLargest(): void {
    const [largest, ...others] = [...open].sort(([, a], [, b]) => b.heldBytes - a.heldBytes);
    for (const [key, call] of others) {
      if (openBytes - (largest?.[1].heldBytes ?? 0) <= limits.openCallBytes) return;
      giveUp(key, call);
    }
  }

  function addLate(call: EndedCall, mention: ToolMention): void {
    const shown = lateNews(call, mention.facts(call.known), redactor);
    if (shown) writer.write(call.place, call.status, toolData(call.kind, shown, redactor));
  }

  return {
    update(source: Source, mention: ToolMention): boolean {
      const key = keyOf(source, mention);
      if (key === undefined) return false;
      const past = mention.opens ? undefined : ended.get(key);
      if (past) {
        addLate(past, mention);
        return true;
      }
      // Agents reuse ids, also one that an earlier turn left open.
      const stale = mention.opens ? open.get(key) : undefined;
      if (stale && stale.place().turnId !== writer.here().turnId) end(key, stale, "failed");
      const news = mention.facts(open.get(key)?.facts() ?? {});
      const isOpening = mention.opens && !news.ended;
      add(key, source, isOpening ? { ...news, output: undefined, opening: news.output } : news);
      return true;
    },
    ask(source: Source, mention: ToolMention): AskedCall {
      const key = keyOf(source, mention);
      const known = open.get(key ?? "")?.facts() ?? {};
      const request = requestFacts(known, mention);
      if (key === undefined) return askedCall(known, request, undefined);
      // A request's title, input and kind are made for a dialog, and the call's own say more.
      const { title = request.title, input = request.input, kind = request.kind } = known;
      add(key, source, { ...merged({}, request), title, input, kind, asked: request.output });
      writer.flush();
      return askedCall(known, request, open.get(key)?.place().itemId);
    },
    decide(source: Source, mention: ToolMention, refused: boolean): ToolCallRef {
      const key = keyOf(source, mention) ?? "";
      const call = open.get(key);
      if (call) call.refused = refused;
      const known = call?.facts() ?? {};
      const place = call?.place() ?? ended.get(key)?.place;
      return callRef(known, requestFacts(known, mention), place?.itemId);
    },
    endRefused(): void {
      for (const [key, call] of open) if (call.refused) end(key, call, "failed");
    },
    failOpen(): void {
      for (const [key, call] of open) end(key, call, "failed");
    },
    hasOpen: (): boolean => open.size > 0,
    isRunning: (): boolean => open.size > children.size,
  };
}

/** A request's content is made for a dialog, and does not replace the call's. */
function requestFacts(known: ToolFacts, mention: ToolMention): ToolFacts {
  return { ...mention.facts(known), contentCount: undefined };
}
