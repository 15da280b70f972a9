import type { StoredMsg } from "@nats-io/jetstream";
import type { Link } from "./link.js";

export interface StreamPosition {
  stream: string;
  subject: string;
  /** The stream's sequence number to start at. */
  from: number;
}

/** The first message of a subject from a place on, as the stream's leader has it. */
export function firstAt(link: Link, { stream, subject, from }: StreamPosition): Promise<StoredMsg | null> {
  const query = { seq: from, next_by_subj: subject };
  return link.use(({ manager }) => manager.streams.getMessage(stream, query));
}
