import { Cause, ErrorClass, TurnOrigin } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { ContentBlock, SetOption } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { type Launch, Supervision } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { type Clock, within } from "../../services/shared/base/clock.js";
import { messageOf } from "../../services/shared/base/errors.js";
import { limits } from "../../services/shared/base/limits.js";
import type { AgentSession } from "../acp/session.js";
import type { TurnResult } from "../events/facts.js";
import type { Normaliser } from "../events/normaliser.js";
import type { Outbox } from "../link/outbox.js";
import type { KeyScan } from "../process/key-scan.js";
import type { Budget } from "./budget.js";
import type { ModelCalls } from "./model-calls.js";
import { textBlock, textOf } from "./prompts.js";
import type { Input, Message } from "./state-types.js";

export interface ConversationOptions {
  clock: Clock;
  session: AgentSession;
  launch: Pick<Launch, "charter" | "supervision">;
  normaliser: Pick<Normaliser, "turnStarted" | "turnEnded" | "hasOpenItems" | "refuse">;
  modelCalls: Pick<ModelCalls, "startTurn" | "failure">;
  budget: Pick<Budget, "onTurnEnded">;
  outbox: Pick<Outbox, "flushed">;
  keyScan: Pick<KeyScan, "again">;
  feed(input: Input): void;
}

/** What the host says in an open session. */
export interface Conversation {
  prompt(message: Message): void;
  /** Offers a steer to the running turn. */
  inject(message: Message): void;
  /** Says whether the agent took the value. A refusal gets an event. */
  setOption(option: SetOption): Promise<boolean>;
  /** Cancels the turn in flight, and resolves when it has ended. */
  cancelTurn(): Promise<void>;
  /** Whether the agent has a prompt that it has not answered. */
  isInTurn(): boolean;
  /** The intents that have a `turn_start` and have not been sent to the agent. */
  unsentIntentIds(): string[];
}

interface Turn {
  ended: Promise<void>;
  end(result: TurnResult): void;
  /** Its prompt has gone to the agent. */
  sent: boolean;
  cancelled: boolean;
  /** A steer that waits for that. */
  offer?: Message;
}

const cancelledUnsent: TurnResult = { is: "stopped", stopReason: "cancelled", cancelled: true, tokens: [] };

export function converse(options: ConversationOptions): Conversation {
  const { clock, session, launch, normaliser, outbox, keyScan, modelCalls, budget, feed } = options;
  const needsCharter = !session.advertised.systemPrompt && launch.charter.trim() !== "";
  /** It goes with the first prompt, for an agent that takes no system prompt. */
  let charter: ContentBlock[] = needsCharter ? [textBlock(launch.charter)] : [];
  let unsent: ContentBlock[] = [];
  let unsentIntentIds: string[] = [];
  let turnCount = 0;
  let turn: Turn | undefined;

  function startTurn(): Turn {
    let resolveEnded: () => void;
    const ended = new Promise<void>((resolve) => {
      resolveEnded = resolve;
    });
    function end(result: TurnResult): void {
      // The agent might still have retried its last call, had it not been stopped.
      const wasStopped = turn?.cancelled || result.is === "abandoned";
      turn = undefined;
      resolveEnded();
      keyScan.again();
      const { failure } = normaliser.turnEnded(result, wasStopped ? undefined : modelCalls.failure());
      if (failure?.class === ErrorClass.USAGE_LIMIT) feed({ is: "stop", cause: Cause.USAGE_LIMIT });
      const completed = failure === undefined && result.is === "stopped" && !result.cancelled;
      budget.onTurnEnded(completed);
      feed({ is: "turnEnded", completed, openItems: normaliser.hasOpenItems() });
    }
    modelCalls.startTurn();
    turnCount++;
    return { ended, end, sent: false, cancelled: false };
  }

  function send(started: Turn): void {
    if (turn !== started) return;
    // An agent takes a slash command only at the very start.
    const content = textOf(unsent).startsWith("/") ? [...unsent, ...charter] : [...charter, ...unsent];
    charter = [];
    unsent = [];
    unsentIntentIds = [];
    started.sent = true;
    session.prompt(content, started.end, turnCount);
    if (started.offer) inject(started.offer);
  }

  function inject(message: Message): void {
    if (turn?.sent === false) turn.offer = message;
    else session.steer(message.content, (delivered) => feed({ is: "injected", delivered }));
  }

  return {
    prompt({ content, origin, intentId }: Message): void {
      const hasSteer = origin === TurnOrigin.STEER || unsentIntentIds.length > 0;
      const started = startTurn();
      turn = started;
      unsent = [...unsent, ...content];
      if (intentId !== undefined) unsentIntentIds.push(intentId);
      normaliser.turnStarted({ prompt: textOf(content), origin, intentId });
      // The service tells by its log's order whether a task was completed before or after a steer. The agent
      // can complete it without the host, so it must not hear the steer before the log has it.
      // The wait is bounded, since a run goes on and ends without a service.
      if (hasSteer && launch.supervision === Supervision.TASK)
        void within(clock, limits.serviceGoneMs, outbox.flushed()).then(() => send(started));
      else send(started);
    },
    inject,
    async setOption({ id, value }: SetOption): Promise<boolean> {
      try {
        await session.setOption(id, value);
        return true;
      } catch (error) {
        normaliser.refuse("option_refused", messageOf(error));
        return false;
      }
    },
    async cancelTurn(): Promise<void> {
      if (turn === undefined) return;
      turn.cancelled = true;
      const { sent, offer, end, ended } = turn;
      if (sent) {
        session.cancelTurn();
        return ended;
      }
      // The agent has not heard of this turn, so it ends here. Its message goes out with the next one.
      if (offer) feed({ is: "injected", delivered: false });
      end(cancelledUnsent);
    },
    isInTurn: () => turn?.sent === true,
    unsentIntentIds: () => unsentIntentIds,
  };
}
