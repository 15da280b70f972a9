import type { DescEnum } from "@bufbuild/protobuf";
import { limits } from "../../shared/base/limits.js";
import { enumName } from "../../shared/base/plain/enums.js";
import type { SpanRef } from "../../shared/traces/trace-context.js";

/** One whose value is undefined is left out. */
export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface SpanEvent {
  name: string;
  atMs: number;
  attributes: Attributes;
}

/** A span as plain data, so that it can be copied, and can cross to the exporter's bundle. */
export interface Span {
  id: string;
  parentId?: string;
  name: string;
  /** It stands for a call to another process. */
  isClient?: boolean;
  startMs: number;
  endMs?: number;
  attributes: Attributes;
  events?: SpanEvent[];
  droppedEvents?: number;
  link?: SpanRef;
  error?: { type: string; message?: string };
}

/** Gives what may hold a user's or an agent's words as a span may have it: cut short, or not at all. */
export type Content = (text: string | undefined) => string | undefined;

export const noContent: Content = () => undefined;

export const cutContent: Content = (text) => (text ? cut(text, limits.spanContentLength) : undefined);

/** A name that an agent chose, which could have any length. */
export function shortName(text: string | undefined): string | undefined {
  return text ? cut(text, limits.labelBytes) : undefined;
}

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = text.slice(0, length).replace(/\p{Surrogate}$/u, "");
  // A slice alone would keep the whole text in memory.
  return Buffer.from(`${head}…`).toString();
}

export function nameIn(desc: DescEnum, value: number): string | undefined {
  return enumName(desc, value) ?? undefined;
}

export function addEvent(span: Span, event: SpanEvent): void {
  span.events ??= [];
  if (span.events.length < limits.spanEvents) span.events.push(event);
  else span.droppedEvents = (span.droppedEvents ?? 0) + 1;
}
