// What has been typed for requests. A draft outlives its request, so an answer that came too late is not lost.
import type { StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { saved } from "../state/saved.js";
import type { Given, Sent } from "./answers.js";

export interface AnswerDraft {
  requestId: string;
  sessionId: string;
  /** By question id. */
  given: Record<string, Given>;
  /** What was last sent. Its reply may be lost, and only this then tells it from the answer of another. */
  sent?: Sent;
}

export const answerDrafts = saved<AnswerDraft[]>("answers", []);

export function saveDraft(
  { requestId, sessionId }: StoredRequest,
  news: AnswerDraft["given"],
  sent?: Sent,
): void {
  const earlier = answerDrafts.get().find((draft) => draft.requestId === requestId);
  const others = answerDrafts.get().filter((draft) => draft !== earlier);
  answerDrafts.set([
    ...others,
    { requestId, sessionId, given: { ...earlier?.given, ...news }, sent: sent ?? earlier?.sent },
  ]);
}

export function dropDraft(requestId: string): void {
  answerDrafts.set(answerDrafts.get().filter((draft) => draft.requestId !== requestId));
}

/** All that was chosen and typed, as text. */
export function wordsOf({ given }: AnswerDraft): string {
  return Object.values(given)
    .flatMap(({ chosen, typed }) => [...chosen, typed])
    .filter(Boolean)
    .join("\n");
}
