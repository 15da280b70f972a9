import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { openRequests } from "../api/open-requests.js";
import { useStore } from "../state/store.js";
import { type AnswerDraft, answerDrafts } from "./drafts.js";

interface Requests {
  /** Undefined while they load. */
  open?: StoredRequest[];
  /** The drafts whose requests are no longer open. */
  late: AnswerDraft[];
  error?: unknown;
}

/** Those of one session, or of all. */
export function useRequests(sessionId?: string): Requests {
  const { requests, error } = useStore(openRequests);
  const drafts = useStore(answerDrafts);
  const isWanted = (one: { sessionId: string }): boolean =>
    sessionId === undefined || one.sessionId === sessionId;
  const isLate = ({ requestId }: AnswerDraft): boolean =>
    requests?.every((request) => request.requestId !== requestId) ?? false;
  return { open: requests?.filter(isWanted), late: drafts.filter(isWanted).filter(isLate), error };
}
