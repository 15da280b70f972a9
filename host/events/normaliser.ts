import type { MessageInitShape } from "@bufbuild/protobuf";
import {
  type CheckPhase,
  ErrorClass,
  EventStatus,
  type Failure,
  type TurnOrigin,
} from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Decision } from "../../gen/jaah/runtime/v1/request_pb.js";
import { NetworkDecision, type NetworkSchema } from "../../gen/jaah/runtime/v1/sandbox_pb.js";
import type { Complaint, Tokens } from "../../services/shared/agents/reading/reader.js";
import type { Clock } from "../../services/shared/base/clock.js";
import { errnoOf } from "../../services/shared/base/errors.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import type { AskedCall } from "./asked-call.js";
import { createBadFrames } from "./bad-frames.js";
import { type CheckItem, startCheckItem } from "./checks.js";
import { createEventWriter, type EventData, type EventSink } from "./event-writer.js";
import type { PermissionRequest, TurnResult, Update } from "./facts.js";
import { createFailures } from "./failures.js";
import { mapPermissionDecided } from "./permissions.js";
import { createSubagents } from "./subagents.js";
import { createTextItems } from "./text-items.js";
import { createTextStore, type TextStore, type TextStoreOptions } from "./text-store.js";
import { createToolCalls } from "./tool-calls.js";
import { type Mappers, mapUpdate } from "./updates.js";
import { type CallEnd, createUsageMeter, type UsageMeterOptions } from "./usage.js";

export interface NormaliserOptions
  extends Pick<TextStoreOptions, "openSpillFile" | "onSpillBlocked">,
    Omit<UsageMeterOptions, "writer"> {
  clock: Clock;
  redactor: Redactor;
  sink: EventSink;
  attempt: number;
  accountSlug?: string;
  /** The time zone in which the agent prints times that have none: its `TZ`, if set. */
  timeZone?: string;
}

/** Turns what an agent says into events. It does no I/O, and nothing that an agent sends makes it throw. */
export interface Normaliser {
  /** Names the agent's own session. Updates of any other session are a subagent's. */
  bind(nativeSessionRef: string): void;
  update(update: Update): void;
  /** Counts a notification that nobody knows. */
  skip(): void;
  /** Reports a line that is no JSON-RPC frame: the first few one by one, the rest as a count at the end. */
  badFrame(line: string): void;
  /** Merges the tool call of a permission request into its item, and says what it is. */
  permissionAsked(request: PermissionRequest): AskedCall;
  /** Records the `approval_request`. A tool call that was refused ends as declined. */
  permissionDecided(request: PermissionRequest, decision: Decision, decidedBy: string): void;
  turnStarted(turn: { prompt: string; origin: TurnOrigin; intentId?: string }): void;
  steered(text: string, intentId: string): void;
  /**
   * Gives the turn's usage, its error if it failed (whatever its stop reason), and `turn_end`. `failedCall` is the
   * gateway's word on the turn's last model call, which outranks the agent's.
   */
  turnEnded(result: TurnResult, failedCall?: Complaint): { failure?: Failure };
  /** Gives the `usage` of a call through the gateway. */
  modelCall(tokens: Tokens, count: "whole" | "cut" | "unstated", end?: CallEnd): void;
  /** Takes a call through the gateway that the model's service did not take. */
  refusedCall(model: string | undefined, end: CallEnd): void;
  /** Classes an error that came outside a turn, without emitting it. */
  classify(complaint: Complaint): Failure;
  /** Gives an `error`, and a `rate_limit` if it is a usage limit. The turn's end does not repeat a limit. */
  fail(failure: Failure, window?: string): void;
  /** The same for a failure that ends the running turn. Its end then gives no other. */
  failTurn(failure: Failure, window?: string): void;
  /** Gives an `error` about trouble of the host's own that the run outlives: once for each reason. */
  warn(reason: string, message: string): void;
  /** Gives an `error` about a limit on resources, each time. The run may outlive it. */
  warnOfResources(reason: string, message: string): void;
  /** Gives an `error` about something that was refused, and that the run outlives. */
  refuse(reason: "option_refused" | "unsupported_request", message: string): void;
  /** Notes a limit that the agent may yet wait out. If it gives up, the error gets this exact reset. */
  expectLimit(failure: Failure, window?: string): void;
  /** Gives an event that is complete in itself, such as `session_start`. */
  record(data: EventData): void;
  /** Gives a `network`. Any process may connect at any time, so it ends no text of the agent's. */
  network(value: MessageInitShape<typeof NetworkSchema>): void;
  /** Opens the item of a command that the runtime runs. */
  checkStarted(phase: CheckPhase, command: string): CheckItem;
  /** The agent asks a person something, so what it has said so far goes out first. */
  asking(): void;
  /** Whether a tool call or a subagent is still open. */
  hasOpenItems(): boolean;
  /** Whether a tool call is open that does more than wait for a subagent. */
  isRunningTool(): boolean;
  /** Closes whatever is open at the attempt's end, and says how many unknown things were skipped. */
  finish(): { skipped: number };
}

export function createNormaliser(options: NormaliserOptions): Normaliser {
  const { redactor } = options;
  const mappers = createMappers(options, warn);
  const { writer, texts, tools, subagents, usage, failures, store } = mappers;
  const badFrames = createBadFrames({ writer, redactor });
  const warned = new Set<string>();
  let skipped = 0;
  let inTurn = false;

  function record(data: EventData): void {
    texts.interrupt();
    writer.write(writer.here(), EventStatus.COMPLETED, data);
  }

  function warn(reason: string, message: string): void {
    if (warned.has(reason)) return;
    warned.add(reason);
    const value = { class: ErrorClass.TRANSPORT, reason, message };
    writer.write(writer.here(), EventStatus.FAILED, { case: "error", value });
  }

  return {
    bind(nativeSessionRef: string): void {
      writer.bind(nativeSessionRef);
      subagents.bind(nativeSessionRef);
    },
    update(update: Update): void {
      if (!mapUpdate(mappers, update)) skipped++;
    },
    skip(): void {
      skipped++;
    },
    badFrame: badFrames.add,
    permissionAsked: ({ sender, mention }: PermissionRequest): AskedCall =>
      redactor.deep(tools.ask(subagents.sourceOf(sender), mention)),
    permissionDecided: (request: PermissionRequest, decision: Decision, decidedBy: string): void =>
      mapPermissionDecided(mappers, request, decision, decidedBy),
    turnStarted(turn: { prompt: string; origin: TurnOrigin; intentId?: string }): void {
      texts.end();
      for (const mapper of [writer, usage, failures]) mapper.startTurn();
      inTurn = true;
      record({ case: "turnStart", value: turn });
    },
    steered(text: string, intentId: string): void {
      texts.interrupt();
      writer.write(writer.newItem(), EventStatus.COMPLETED, {
        case: "userMessage",
        value: { text, intentId },
      });
    },
    turnEnded(result: TurnResult, failedCall?: Complaint): { failure?: Failure } {
      inTurn = false;
      return endTurn(mappers, result, failedCall);
    },
    modelCall(tokens, count, end): void {
      // An empty answer gives no update, and only the gateway knows that there was one.
      failures.watch({ unanswered: false });
      usage.modelCall(tokens, count !== "whole", end);
    },
    refusedCall: (model, end) => usage.modelCall({ model }, false, end),
    classify: failures.classify,
    fail(failure: Failure, window?: string): void {
      texts.interrupt();
      failures.report(failure, window);
    },
    failTurn(failure: Failure, window?: string): void {
      texts.interrupt();
      failures.failTurn(failure, window);
    },
    warn,
    warnOfResources(reason: string, message: string): void {
      const value = { class: ErrorClass.AGENT, reason, message };
      writer.write(writer.here(), EventStatus.FAILED, { case: "error", value });
    },
    refuse(reason: string, message: string): void {
      texts.interrupt();
      const value = { class: ErrorClass.AGENT, reason, message: redactor.fragment(message) };
      writer.write(writer.here(), EventStatus.FAILED, { case: "error", value });
    },
    expectLimit: failures.expect,
    record,
    network(value): void {
      const status =
        value.decision === NetworkDecision.ALLOWED ? EventStatus.COMPLETED : EventStatus.DECLINED;
      writer.write(writer.here(), status, { case: "network", value });
    },
    checkStarted(phase: CheckPhase, command: string): CheckItem {
      texts.interrupt();
      return startCheckItem({ writer, store, redactor, clock: options.clock }, phase, command);
    },
    asking: (): void => texts.interrupt(),
    hasOpenItems: (): boolean => tools.hasOpen() || subagents.hasOpen(),
    isRunningTool: tools.isRunning,
    finish(): { skipped: number } {
      // Text that came after its turn's end has no reply to wait for.
      if (!inTurn) texts.end();
      failOpenItems(mappers);
      badFrames.finish();
      return { skipped };
    },
  };
}

function createMappers(options: NormaliserOptions, warn: Normaliser["warn"]): Mappers & { store: TextStore } {
  const { clock, redactor, spent, costGoesOn, accountSlug, timeZone } = options;
  const onSpillFailed = (error: unknown): void =>
    warn(
      "spill_failed",
      `The host cannot write a long text to disk (${errnoOf(error)}). ` +
        "It keeps the text in memory, and pauses the agent if that grows too large.",
    );
  const tooMany = (what: string, reason: string) => (): void =>
    warn(
      reason,
      `The agent has more ${what} open than the host can follow. ` +
        "Some are stored as failed, though they may still run.",
    );

  const writer = createEventWriter(options);
  const store = createTextStore({ ...options, onSpillFailed });
  const shared = { writer, clock, redactor, store };
  const texts = createTextItems(shared);
  const subagents = createSubagents({ writer, texts, onTooMany: tooMany("subagents", "too_many_subagents") });
  const onTooMany = tooMany("tool calls", "too_many_tool_calls");
  return {
    writer,
    store,
    texts,
    subagents,
    tools: createToolCalls({ ...shared, texts, subagents, onTooMany }),
    usage: createUsageMeter({ writer, spent, costGoesOn }),
    failures: createFailures({ writer, clock, redactor, accountSlug, timeZone }),
  };
}

function endTurn(
  mappers: Mappers,
  result: TurnResult,
  failedCall: Complaint | undefined,
): { failure?: Failure } {
  const { writer, texts, tools, usage, failures } = mappers;
  const stop = result.is === "stopped" ? result : undefined;
  const cutShort = result.is === "abandoned" || stop?.cancelled === true;
  const error = result.is === "error" ? failures.classify(result.complaint) : undefined;
  const byAgent = stop && !cutShort ? failures.ofStop(stop) : error;
  const found = failedCall ? failures.classify(failedCall) : byAgent;
  const verdict = failures.verdict();

  if (cutShort || verdict) failOpenItems(mappers);
  // Some agents say their error as a message first, which must not pass for the model's answer.
  texts.end(undefined, { errorMessage: error?.message });
  tools.endRefused();
  if (stop) usage.turnStopped(stop);
  const failure = verdict ?? (found && failures.reportAtTurnEnd(found));
  const status = cutShort || failure ? EventStatus.FAILED : EventStatus.COMPLETED;
  writer.write(writer.here(), status, { case: "turnEnd", value: { stopReason: stop?.stopReason } });
  return { failure };
}

function failOpenItems({ texts, tools, subagents }: Pick<Mappers, "texts" | "tools" | "subagents">): void {
  texts.cutAllShort();
  tools.failOpen();
  subagents.failOpen();
}
