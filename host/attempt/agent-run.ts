import { create } from "@bufbuild/protobuf";
import { Cause, ErrorClass, FailureSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Clock } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import type { RequestHandlers } from "../acp/agent-requests.js";
import { type ConnectionOptions, connectToAgent } from "../acp/connection.js";
import { createLineReader } from "../acp/line-reader.js";
import type { AgentSession } from "../acp/session.js";
import { StepFailure } from "../acp/step.js";
import type { Normaliser } from "../events/normaliser.js";
import type { HeldRequests } from "../link/held-requests.js";
import type { Outbox } from "../link/outbox.js";
import type { AgentPlan } from "../process/agent-plan.js";
import type { AgentProcess, Exit } from "../process/agent-process.js";
import type { BackgroundCommands } from "../process/background-commands.js";
import type { KeyScan } from "../process/key-scan.js";
import { climbKillLadder } from "../process/kill-ladder.js";
import type { Place } from "../process/place.js";
import type { Backpressure } from "./backpressure.js";
import { type Conversation, type ConversationOptions, converse } from "./conversation.js";
import type { AttemptDriver } from "./driver.js";
import { holdEarlyFrames } from "./early-frames.js";
import { ignoredServerNotes } from "./ignored-servers.js";
import type { RefusedRequests } from "./refused-requests.js";
import type { ResourceWatch } from "./resource-watch.js";
import { controlsPublisher, sessionStartOf } from "./session-events.js";

export interface AgentRunOptions
  extends Pick<ConnectionOptions, "control" | "tap">,
    Pick<ConversationOptions, "modelCalls" | "budget"> {
  clock: Clock;
  plan: AgentPlan;
  agent: AgentProcess;
  place: Place;
  driver: AttemptDriver;
  normaliser: Normaliser;
  outbox: Pick<Outbox, "flushed">;
  held: Pick<HeldRequests, "cancelAll">;
  keyScan: KeyScan;
  backpressure: Backpressure;
  requestHandlers: RequestHandlers;
  refused: Pick<RefusedRequests, "add">;
  background: Pick<BackgroundCommands, "markStart" | "look">;
  resources: ResourceWatch;
  accountSlug?: string;
  onLaunchFailure(error: unknown): void;
}

export interface AgentEnd extends Exit {
  stderrTail: string;
  unsentIntentIds: string[];
}

/** One agent process, from its handshake to its exit and the end of its output. */
export async function runAgent(options: AgentRunOptions): Promise<AgentEnd> {
  const { clock, plan, agent, driver, normaliser, held, keyScan, backpressure, background } = options;
  const { feed } = driver;
  const early = holdEarlyFrames();
  let session: AgentSession | undefined;
  let conversation: Conversation | undefined;
  let hasExited = false;

  const publish = controlsPublisher(normaliser);

  function publishControls(): void {
    if (session && plan.launch.publishControls) publish(session.controls());
  }

  function noteActivity(): void {
    if (driver.stage().is !== "turn") feed({ is: "activity", openItems: normaliser.hasOpenItems() });
  }

  const connection = connectToAgent({
    clock,
    plan,
    control: options.control,
    tap: options.tap,
    write: agent.write,
    isOver: driver.isOver,
    handlers: {
      ...options.requestHandlers,
      onOpened: normaliser.bind,
      onControls: publishControls,
      onRefused: (method, why) => early.handle(method.length, () => options.refused.add(method, why)),
      onBadFrame: (line) => early.handle(Buffer.byteLength(line), () => normaliser.badFrame(line)),
      onUpdate(update, frameBytes): void {
        early.handle(frameBytes, () => normaliser.update(update));
        noteActivity();
      },
      onUnknownNotification(): void {
        normaliser.skip();
        noteActivity();
      },
    },
  });
  const lines = createLineReader({
    maxBytes: limits.frameBytes,
    onLine(line: string): void {
      driver.onActivity();
      connection.receive(line);
    },
    onOverflow: () => reportOverflow(options),
  });
  agent.read(lines.push, () => {
    // An agent that lives on without a stdout can never answer again.
    clock.after(limits.drainMs, () => {
      if (!hasExited) feed({ is: "stop", cause: Cause.AGENT_EXIT, message: "the agent closed its stdout" });
    });
  });
  backpressure.control((paused) => {
    agent.hold(paused);
    lines.setPaused(paused);
  });

  async function start(): Promise<void> {
    session = await connection.open();
    if (!session.advertised.images && plan.launch.attachments.some(({ block }) => block.case === "image"))
      throw new StepFailure("attach", "this agent has not said that it takes images");
    normaliser.record(
      sessionStartOf({
        plan,
        session,
        keyInEnv: keyScan.first(),
        accountSlug: options.accountSlug,
        sandbox: options.place.sandbox(),
      }),
    );
    for (const note of ignoredServerNotes(plan.launch, plan.profile)) normaliser.warn("mcp_ignored", note);
    publishControls();
    early.release();
    conversation = converse({ ...options, session, launch: plan.launch, feed });
    background.markStart(agent.reaperPid);
    options.resources.markAgent();
    void driver.begin(conversation, session.advertised.steer);
  }

  async function close(): Promise<Exit> {
    const cancelTurn = async (): Promise<void> => {
      const awaitsModel = conversation?.isInTurn() && !normaliser.hasOpenItems();
      if (awaitsModel && plan.profile.forgetsCancelledTurn) {
        background.look();
        return agent.signal("SIGTERM");
      }
      const turnEnded = conversation?.cancelTurn();
      held.cancelAll();
      await turnEnded;
    };
    const closeSession = async (): Promise<void> => {
      background.look();
      await session?.close();
    };
    options.resources.look();
    await climbKillLadder({ clock, agent, cancelTurn, closeSession });
    return {};
  }

  const started = start().catch(options.onLaunchFailure);
  const closed = new Promise<Exit>((resolve) => {
    const onClosing = (): void => {
      if (driver.stage().is === "ending" && !hasExited) resolve(close());
    };
    if (driver.closing.aborted) onClosing();
    else driver.closing.addEventListener("abort", onClosing);
  });
  const exit = await Promise.race([agent.exited, closed]);
  hasExited = true;
  feed({ is: "exited" });
  // This ends a turn whose prompt still waits to be sent.
  if (conversation?.unsentIntentIds().length) void conversation.cancelTurn();
  background.look();
  const stderrTail = await agent.finish();
  lines.end();
  connection.close();
  await started;
  early.release();
  return { ...exit, stderrTail, unsentIntentIds: conversation?.unsentIntentIds() ?? [] };
}

function reportOverflow({ normaliser, driver }: Pick<AgentRunOptions, "normaliser" | "driver">): void {
  const message = `the agent sent a frame of over ${limits.frameBytes / 2 ** 20} MiB, which is the limit`;
  normaliser.fail(create(FailureSchema, { class: ErrorClass.TRANSPORT, reason: "frame_too_large", message }));
  driver.feed({ is: "stop", cause: Cause.AGENT_ERROR, message });
}
