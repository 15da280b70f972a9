import { once } from "node:events";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { TurnOrigin } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { IntentAck } from "../../gen/jaah/runtime/v1/intent_pb.js";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import { openIntentStream } from "../link/intent-stream.js";
import type { Conversation } from "./conversation.js";
import { type DeadlineOptions, watchDeadlines } from "./deadlines.js";
import { createEffects, type EffectOptions, refusedBy } from "./effects.js";
import { textBlock } from "./prompts.js";
import { step } from "./state-machine.js";
import { type Input, initialState, isOver, isWorking, type Message, type Stage } from "./state-types.js";

export type DriverOptions = EffectOptions &
  DeadlineOptions & {
    reopening: boolean;
    /** Hears of each new stage, and of each sign of life from the agent. */
    onStir?(): void;
  };

/** The attempt's state machine at work: it is fed what happens, and carries out what the machine decides. */
export interface AttemptDriver {
  stage(): Stage;
  /** Whether the kill ladder has started, or the agent has gone. */
  isOver(): boolean;
  /** Whether a turn runs that has not been cancelled. */
  isWorking(): boolean;
  /** Whether it is over, or the running turn has been cancelled. */
  isCancelled(): boolean;
  feed(input: Input): void;
  /** The agent has sent something, or a model call of its own has moved. */
  onActivity(): void;
  /** Ends the handshake. What was stored for this attempt so far is heard first. */
  begin(conversation: Conversation, canInject: boolean): Promise<void>;
  /** Once the agent and all below it are dead: checks the work that it has left, if the service wants that. */
  checkWithoutAgent(): Promise<void>;
  /** Aborts when the kill ladder must start. */
  readonly closing: AbortSignal;
  workedMs(): number;
  /** Stops listening to the service, and gives the outcomes that it has not confirmed. */
  finish(): IntentAck[];
}

function openingOf({ prompt, attachments }: Launch, reopening: boolean): Message | undefined {
  const content = [...(prompt.trim() === "" ? [] : [textBlock(prompt)]), ...attachments];
  if (content.length === 0) return undefined;
  return { origin: reopening ? TurnOrigin.RESUME : TurnOrigin.LAUNCH, content, injectable: false };
}

export function driveAttempt(options: DriverOptions): AttemptDriver {
  const { launch, reopening, link, outbox } = options;
  const idle = launch.limits?.idle;
  let state = initialState({
    supervision: launch.supervision,
    idleMs: idle ? durationMs(idle) : limits.idleMs,
    opening: openingOf(launch, reopening),
    hasChecks: launch.verify.length > 0,
  });
  const closing = new AbortController();
  const inputs: Input[] = [];
  const deadlines = watchDeadlines(options, feed);
  const intents = openIntentStream({
    link,
    outbox,
    onNews: (news) => feed({ ...news, is: "control" }),
    onRefused: (error) => feed(refusedBy(error)),
  });
  const effects = createEffects(options, { state: () => state, feed, intents, closing });

  /** An effect may cause an input. That one waits until the step before it is carried out in full. */
  function feed(input: Input): void {
    if (inputs.push(input) > 1) return;
    try {
      for (const next of inputs) {
        const result = step(state, next);
        if (result.state.stage.is !== state.stage.is) options.onStir?.();
        state = result.state;
        deadlines.follow(state);
        for (const effect of result.effects) void effects.carryOut(effect);
      }
    } finally {
      inputs.length = 0;
    }
  }

  return {
    stage: () => state.stage,
    isOver: () => isOver(state),
    isWorking: () => isWorking(state),
    isCancelled: () => isOver(state) || (state.stage.is === "turn" && state.stage.cancelled),
    feed,
    onActivity(): void {
      deadlines.onActivity();
      options.onStir?.();
    },
    async begin(conversation: Conversation, canInject: boolean): Promise<void> {
      await intents.opened;
      await effects.begin(conversation);
      feed({ is: "ready", canInject });
    },
    async checkWithoutAgent(): Promise<void> {
      feed({ is: "swept" });
      if (!isOver(state)) await once(closing.signal, "abort");
    },
    closing: closing.signal,
    workedMs: deadlines.workedMs,
    finish(): IntentAck[] {
      closing.abort();
      return intents.close();
    },
  };
}
