import { create } from "@bufbuild/protobuf";
import type { Logger } from "pino";
import { RemoveSessionRequestSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { SessionFilterSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { type Clock, sleep } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { Accounts } from "../accounts/accounts.js";
import type { Patience } from "../store/index/history.js";
import { logChange } from "./audit.js";
import { countSessions, type ListSources, listSessions } from "./listing.js";
import { type RemoveOptions, removeSession } from "./remove.js";

export interface PruneOptions extends ListSources, RemoveOptions {
  clock: Clock;
  log: Logger;
  accounts: Accounts;
}

export interface PruneRequest {
  olderThanMs: number;
  dryRun: boolean;
  /** Who the log says has removed each session. */
  actor: string;
}

export interface Pruned {
  sessionId: string;
  removed: boolean;
  keptBecause?: string;
}

export interface PruneListener {
  onCounted?(total: number): void;
  onResult(result: Pruned): void;
}

/**
 * Removes the sessions that ended long enough ago, oldest first, unless something of theirs would be lost.
 * When the signal aborts, it stops after the session in hand.
 */
export async function pruneSessions(
  options: PruneOptions,
  { olderThanMs, dryRun, actor }: PruneRequest,
  patience: Patience,
  { onCounted, onResult }: PruneListener,
): Promise<void> {
  const filter = create(SessionFilterSchema, { states: [SessionState.ENDED] });
  const selection = { filter, endedByMs: options.clock.now() - olderThanMs };
  if (onCounted) onCounted(await countSessions(options, selection, patience));
  let pageToken = "";
  do {
    const page = await listSessions(
      options,
      { ...selection, pageSize: limits.pageSizeMax, pageToken },
      patience,
    );
    for (const session of page.sessions) {
      patience.signal.throwIfAborted();
      const { sessionId, lastSeq } = session;
      const request = create(RemoveSessionRequestSchema, { sessionId, dryRun });
      const change = { verb: "removeSession", actor, request } as const;
      const obstacle = await removeSession(options, request, lastSeq).then(
        (response) => {
          if (response.removed) logChange(options, change, { response });
          return response.keptBecause;
        },
        (failure: unknown) => {
          logChange(options, change, { failure });
          return messageOf(failure);
        },
      );
      // Another pruning may have removed it first.
      const keptBecause = options.sessions.has(sessionId) ? obstacle : undefined;
      onResult({ sessionId, removed: keptBecause === undefined, keptBecause });
    }
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
}

/** Prunes now and every hour. Returns what stops it. */
export function keepPruning(options: PruneOptions, olderThanMs: number): () => void {
  const { clock, log } = options;
  const stopping = new AbortController();
  async function prunePeriodically(): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        const counts = { removed: 0, kept: 0 };
        const onResult = ({ removed }: Pruned): void => void counts[removed ? "removed" : "kept"]++;
        await pruneSessions(
          options,
          { olderThanMs, dryRun: false, actor: "retention" },
          { signal: stopping.signal },
          { onResult },
        );
        if (counts.removed + counts.kept > 0) log.info(counts, "pruned");
      } catch (error) {
        if (stopping.signal.aborted) return;
        log.warn({ cause: messageOf(error) }, "pruning failed");
      }
      await sleep(clock, limits.retentionEveryMs, stopping.signal);
    }
  }
  void prunePeriodically();
  return () => stopping.abort();
}
