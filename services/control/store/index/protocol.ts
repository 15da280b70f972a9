import type { SessionEntry } from "../session-entry.js";
import type { SearchQuery, SearchResult } from "./search-query.js";
import type { SessionSelection } from "./session-rows.js";
import type { UsagePage, UsageQuery } from "./usage-sums.js";

/** Sessions read, of those that the index has found it must read. */
export interface Progress {
  done: number;
  total: number;
}

export interface IndexState {
  /** Unset once every answer is right. */
  catchingUp?: Progress;
  /** Why it has stopped catching up. `check` starts it again. */
  failure?: string;
  /** Why it cannot be saved. It then answers from memory. */
  saveError?: string;
  damagedLedgerLines: number;
}

export interface SessionQuery extends SessionSelection {
  afterKey: string;
  limit: number;
  withSummary?: boolean;
}

/** It stays encoded, since decoding and encoding it again is most of what a long list costs. */
export interface ListedSession {
  ageKey: string;
  encoded: Uint8Array;
}

/** What the service asks of the index. Every call may be repeated. */
export interface IndexCalls {
  /** Takes in an ended session, and gives the offset of its line if the ledger has one. */
  put(entry: SessionEntry): Promise<number | undefined>;
  /** Looks at a session's folder again. */
  refresh(sessionId: string): Promise<void>;
  /** Oldest first. It stops early, one session past the bytes that fit in a page. */
  list(query: SessionQuery): Promise<ListedSession[]>;
  count(selection: SessionSelection): Promise<number>;
  usage(query: UsageQuery): Promise<UsagePage>;
  search(query: SearchQuery): Promise<SearchResult>;
  /** Of the next sessions by id, those whose cursor of this name is not at the end of their log. */
  unsent(query: {
    cursorName: string;
    afterId: string;
    sinceMs?: number;
  }): Promise<{ sessionIds: string[]; lastId?: string }>;
  /** Notices damage, and starts to catch up if the last try has failed. */
  check(nothing: undefined): Promise<void>;
  /** For when the service stops. */
  save(nothing: undefined): Promise<void>;
}

export type CallName = keyof IndexCalls;
export type InputOf<Name extends CallName> = Parameters<IndexCalls[Name]>[0];
export type OutputOf<Name extends CallName> = Awaited<ReturnType<IndexCalls[Name]>>;

/** An answer, with the state in which the index was when it gave it. */
export interface Answer<Output> {
  output: Output;
  state: IndexState;
}

/** What the index says without being asked. */
export type Notice =
  | { is: "state"; state: IndexState }
  | { is: "log"; level: "info" | "warn" | "error"; message: string; fields: object }
  /** A session that has not ended or is damaged. The service should have it in memory. */
  | { is: "unfinished"; sessionId: string };

export interface CallMessage {
  id: number;
  name: CallName;
  input: unknown;
}

export type IndexMessage =
  | Notice
  | { is: "answer"; id: number; answer: Answer<unknown> }
  | { is: "failure"; id: number; error: string };
