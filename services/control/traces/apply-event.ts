// From events to spans. The result depends on the log alone, so a repeat after a crash gives the very same spans.
import { EventStatus, type Usage, UsageSource } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { limits } from "../../shared/base/limits.js";
import { derivedId } from "../../shared/traces/trace-context.js";
import { endAttempt, noteHandshake } from "./attempt-spans.js";
import { type Described, describeItem, describeMoment, isContinued } from "./item-spans.js";
import { endSpan, parentIdOf, type Step, subagentSpan, timeOf } from "./open-spans.js";
import { addEvent, noContent, type Span, shortName } from "./span.js";
import { endTurn, noteReply, openTurn } from "./turn-spans.js";
import { addUsage, chatSpan } from "./usage-spans.js";

const itemErrors: Partial<Record<EventStatus, string>> = {
  [EventStatus.FAILED]: "failed",
  [EventStatus.DECLINED]: "declined",
};

export function applyEvent(step: Step): void {
  const { open, event, content } = step;
  const { data } = event;
  if (data.case === "sessionStart") noteHandshake(step, data.value);
  else if (data.case === "sessionEnd") endAttempt(step, data.value);
  else if (data.case === "turnStart") openTurn(step, data.value);
  else if (data.case === "turnEnd") endTurn(step, data.value);
  else if (data.case === "assistantMessage") noteReply(step, data.value);
  else if (data.case === "usage") applyUsage(step, data.value);
  else if (data.case === "error" && event.subagentId === undefined)
    open.failure = { type: shortName(data.value.reason) ?? "_OTHER", message: content(data.value.message) };

  // An item's last event has all of its content, so an open span need not hold any.
  const item = describeItem(event, event.status === EventStatus.IN_PROGRESS ? noContent : content);
  if (item && !isContinued(event)) applyItem(step, item);

  const moment = describeMoment(event, content);
  const around = moment && innermostSpan(step);
  if (around) addEvent(around, { ...moment, atMs: timeOf(event) });
}

function innermostSpan(step: Step): Span | undefined {
  return subagentSpan(step) ?? step.open.turn ?? step.open.attempt;
}

/** The id of a span that starts with this event. */
function newSpanId({ trace, event }: Step): string {
  return derivedId(trace.rootId, `event ${event.seq}`);
}

function applyUsage(step: Step, usage: Usage): void {
  if (usage.source === UsageSource.GATEWAY) {
    const place = { id: newSpanId(step), parentId: parentIdOf(step), endMs: timeOf(step.event) };
    step.ended.push(chatSpan(usage, { ...place, agent: step.agent }));
    return;
  }
  const span = innermostSpan(step);
  if (span) addUsage(span, usage);
}

function applyItem(step: Step, described: Described): void {
  const { open, event } = step;
  const itemId = event.itemId ?? "";
  const known = open.items.get(itemId);
  const span = known ?? {
    id: newSpanId(step),
    parentId: parentIdOf(step),
    startMs: timeOf(event),
    ...described,
  };
  if (event.status === EventStatus.IN_PROGRESS) {
    if (known === undefined) keepOpen(step, itemId, span);
    return;
  }
  open.items.delete(itemId);
  const type = itemErrors[event.status];
  const attributes = { ...span.attributes, ...described.attributes };
  endSpan(step, { ...span, name: described.name, attributes }, type === undefined ? undefined : { type });
}

/** A host keeps fewer items open than this, but memory must not depend on that. */
function keepOpen(step: Step, itemId: string, span: Span): void {
  const { items } = step.open;
  const [oldest] = items;
  if (oldest && items.size >= limits.openSpans) {
    endSpan(step, oldest[1], { type: "too_many_open" });
    items.delete(oldest[0]);
  }
  items.set(itemId, span);
}
