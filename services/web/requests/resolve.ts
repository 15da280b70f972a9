import { Decision, type StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { operator } from "../api/clients.js";
import { dropRequest } from "../api/open-requests.js";
import { retrying } from "../api/repeat.js";
import { showToast } from "../state/toast.js";
import { isResolvedWith } from "./answers.js";
import { dropDraft, saveDraft } from "./drafts.js";
import { readRequest } from "./stored.js";

interface Resolution {
  decision?: Decision;
  /** By question id. */
  values?: Record<string, string[]>;
  /** At a gate: the result that is on the screen. */
  result?: string;
}

/** If someone else was first, it throws, and leaves a draft by which the page says so. */
export async function resolveRequest(request: StoredRequest, resolution: Resolution): Promise<void> {
  const { requestId, sessionId } = request;
  const { decision = Decision.ACCEPT, values = {}, result } = resolution;
  const answers = Object.fromEntries(Object.entries(values).map(([id, given]) => [id, { values: given }]));
  const sent = { decision, values };
  saveDraft(request, {}, sent);
  try {
    await retrying(() => operator.answerRequest({ requestId, decision, answers, result }));
  } catch (error) {
    if (reasonOf(error) !== "REQUEST_RESOLVED") throw error;
    // The service also refuses the repeat of a call whose reply was lost.
    const stored = await retrying(() => readRequest(sessionId, requestId));
    if (stored === undefined || !isResolvedWith(stored, sent)) {
      dropRequest(requestId);
      throw error;
    }
  }
  dropDraft(requestId);
  dropRequest(requestId);
  showToast(`Your answer to ${sessionId} is stored.`);
}
