import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { useEffect } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { limits } from "../../shared/base/limits.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { unendedStates } from "../../shared/listing/session-list.js";
import { noDeadline, operator } from "../api/clients.js";
import { refreshRequests } from "../api/open-requests.js";
import { repeat } from "../api/repeat.js";
import { whileVisible, withStreamSlot } from "../api/stream-slots.js";
import { createStore, useStore } from "../state/store.js";
import { createSessionTable } from "./session-table.js";

interface SessionList {
  sessions?: Session[];
  error?: unknown;
}

// These outlive the screen, so that going back to it shows rows at once.
const table = createSessionTable();
const list = createStore<SessionList>({});

const publish = (): void => list.set({ sessions: table.list() });

async function watch(signal: AbortSignal, hasSlot: boolean): Promise<void> {
  const read = table.openStream();
  const call = new AbortController();
  const options = { ...noDeadline, signal: AbortSignal.any([signal, call.signal]) };
  try {
    for await (const news of operator.watchSessions({}, options)) {
      if (read(news)) publish();
      if (news.snapshotComplete && !hasSlot) return;
    }
  } finally {
    call.abort();
  }
}

/** The stream tells of states. Cost and activity change without it, and so does a landing. */
async function poll(signal: AbortSignal, withEnded: boolean): Promise<void> {
  const take = table.openPoll();
  const scope = withEnded
    ? { activeSince: timestampFromMs(Date.now() - limits.consoleNeedMs) }
    : { filter: { states: unendedStates } };
  const request = { ...scope, allowPartial: true };
  const pages = await allPages((page) => operator.listSessions({ ...request, ...page }, { signal }));
  const sessions = pages.flatMap((page) => page.sessions);
  take(sessions);
  if (sessions.length > 0) publish();
}

const pollsPerFullPoll = 10;

function follow(signal: AbortSignal): void {
  const onError = (error: unknown): void => list.set({ error });
  void repeat(() => withStreamSlot((hasSlot) => watch(signal, hasSlot)), { signal, onError });
  let polls = 0;
  void repeat(() => poll(signal, ++polls % pollsPerFullPoll === 0), { signal });
}

/** Every session, live for as long as the caller is on the screen. */
export function useSessions(): SessionList {
  const current = useStore(list);
  const requestIds = current.sessions?.flatMap(({ openRequestIds }) => openRequestIds).join();
  useEffect(() => {
    const stop = new AbortController();
    whileVisible(stop.signal, follow);
    return () => stop.abort();
  }, []);
  useEffect(() => {
    if (requestIds !== undefined) void refreshRequests();
  }, [requestIds]);
  return current;
}
