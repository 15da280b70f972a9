import type { DescEnum } from "@bufbuild/protobuf";
import { enumName } from "../base/plain/enums.js";

/** An enum's value as the JSON spells it. */
export function nameOf(desc: DescEnum, value: number): string {
  return enumName(desc, value) ?? "unknown";
}

export function figure(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number | bigint, noun: string): string {
  return `${figure(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

export function money(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** A length of time in at most two units. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h${minutes % 60}m` : `${Math.floor(hours / 24)}d${hours % 24}h`;
}

/** Joins the parts that there are. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
