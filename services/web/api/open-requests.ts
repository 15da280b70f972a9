// The open requests of all runs. They are polled, so that a hidden tab can count them without a stream.
import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { createStore } from "../state/store.js";
import { operator } from "./clients.js";
import { noteFailure, noteSuccess } from "./connection.js";
import { repeat } from "./repeat.js";

/** Oldest first. With neither field, they are loading. */
export const openRequests = createStore<{ requests?: StoredRequest[]; error?: unknown }>({});

let started = 0;
let shown = 0;

async function read(): Promise<void> {
  const turn = ++started;
  const pages = await allPages((page) => operator.listRequests(page));
  noteSuccess();
  // A later read has overtaken this one.
  if (turn < shown) return;
  shown = turn;
  const requests = pages.flatMap((page) => page.requests);
  const before = openRequests.get();
  if (before.error || idsOf(before.requests) !== idsOf(requests)) openRequests.set({ requests });
}

function idsOf(requests: StoredRequest[] | undefined): string | undefined {
  return requests?.map(({ requestId }) => requestId).join();
}

/** For one who knows that they have just changed. */
export function refreshRequests(): Promise<void> {
  return read().catch(noteFailure);
}

/** Takes a request that this page has resolved off the list at once. */
export function dropRequest(requestId: string): void {
  shown = ++started;
  const requests = openRequests.get().requests?.filter((request) => request.requestId !== requestId);
  openRequests.set({ requests });
}

/** For as long as the page lives. */
export function pollRequests(): void {
  const { signal } = new AbortController();
  void repeat(read, { signal, onError: (error) => openRequests.set({ ...openRequests.get(), error }) });
}
