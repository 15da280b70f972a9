// Asks a person about a destination: one question, however many connections wait for it.
import type { CancelTimer, Clock } from "../../../services/shared/base/clock.js";
import { reasonOf } from "../../../services/shared/base/errors.js";
import { limits } from "../../../services/shared/base/limits.js";
import { authorityOf, type Destination } from "../../../services/shared/sandbox/destination.js";
import {
  type HostAnswer,
  hostAnswerOf,
  hostQuestion,
} from "../../../services/shared/sandbox/host-question.js";
import type { HeldRequests } from "../../link/held-requests.js";

type Outcome = HostAnswer | "too_many_questions";

export type Asker = (
  destination: Destination,
  caution: string | undefined,
  gaveUp: AbortSignal,
) => Promise<Outcome>;

export interface AskerOptions {
  clock: Clock;
  held: Pick<HeldRequests, "ask">;
  /** Uses up the answer to a question that an earlier attempt left open when it gave up its slot. */
  takeLateAnswer(authority: string): HostAnswer | undefined;
  onAllowedForSession(authority: string): void;
}

interface OpenQuestion {
  outcome: Promise<Outcome>;
  withdrawal: AbortController;
  waiting: number;
  cancelWithdrawal?: CancelTimer;
}

export function createAsker({ clock, held, takeLateAnswer, onAllowedForSession }: AskerOptions): Asker {
  const open = new Map<string, OpenQuestion>();
  /** Answers that stand for the next connection, or for longer. */
  const standing = new Map<string, { answer: HostAnswer; untilMs: number }>();
  let askedCount = 0;

  function remember(authority: string, answer: HostAnswer): void {
    // A client's retries must not each wait out the question timeout.
    const forMs = answer === "unanswered" ? limits.networkAskAgainMs : Number.POSITIVE_INFINITY;
    if (answer === "session") onAllowedForSession(authority);
    else standing.set(authority, { answer, untilMs: clock.monotonicMs() + forMs });
  }

  function recall(authority: string): HostAnswer | undefined {
    const late = takeLateAnswer(authority);
    if (late !== undefined) remember(authority, late);
    if (late === "session") return late;
    const { answer, untilMs = 0 } = standing.get(authority) ?? {};
    if (answer === "once") standing.delete(authority);
    return clock.monotonicMs() < untilMs ? answer : undefined;
  }

  function begin(destination: Destination, caution: string | undefined): OpenQuestion {
    const authority = authorityOf(destination);
    const withdrawal = new AbortController();
    const outcome = held
      .ask(hostQuestion(destination, caution), { withdrawn: withdrawal.signal, bytes: authority.length })
      .then((resolution): Outcome => {
        const answer = hostAnswerOf(resolution);
        const isUsedUp = answer === "once" && question.waiting > 0;
        if (!isUsedUp && !resolution.isWithdrawn) remember(authority, answer);
        return answer;
      }, refusedOutcome)
      .finally(() => {
        question.cancelWithdrawal?.();
        open.delete(authority);
      });
    const question: OpenQuestion = { outcome, withdrawal, waiting: 0 };
    open.set(authority, question);
    askedCount++;
    return question;
  }

  function waitFor(question: OpenQuestion, gaveUp: AbortSignal): Promise<Outcome> {
    question.waiting++;
    question.cancelWithdrawal?.();
    return new Promise((resolve) => {
      const leave = (): void => {
        resolve("unanswered");
        // A client with a short timeout tries again at once, and its question must not vanish under a person's hands.
        if (--question.waiting === 0)
          question.cancelWithdrawal = clock.after(limits.networkQuestionLingerMs, () =>
            question.withdrawal.abort(),
          );
      };
      gaveUp.addEventListener("abort", leave);
      void question.outcome.then(resolve).finally(() => gaveUp.removeEventListener("abort", leave));
    });
  }

  return async (destination, caution, gaveUp) => {
    if (gaveUp.aborted) return "unanswered";
    const authority = authorityOf(destination);
    const question = open.get(authority);
    if (question !== undefined) return waitFor(question, gaveUp);
    const known = recall(authority);
    if (known !== undefined) return known;
    if (open.size >= limits.networkOpenQuestions || askedCount >= limits.networkQuestions)
      return "too_many_questions";
    return waitFor(begin(destination, caution), gaveUp);
  };
}

function refusedOutcome(error: unknown): Outcome {
  return reasonOf(error) === "LIMIT_EXCEEDED" ? "too_many_questions" : "unanswered";
}
