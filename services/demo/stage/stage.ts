import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { PlanEntry, SessionUpdate } from "@agentclientprotocol/sdk";
import { stringAt } from "../../shared/base/json.js";
import { createTools, type DemoTools, type DemoTurn } from "./tools.js";

export interface DemoQuestion {
  message: string;
  question: string;
  /** Each option's title by its value. */
  options: Record<string, string>;
}

/** What the script can do in one turn. Every step throws once the turn is cancelled. */
export interface DemoStage extends DemoTools {
  say(text: string): Promise<void>;
  think(text: string): Promise<void>;
  /** Shows the steps, of which the first `done` are completed and the next is under way. */
  plan(steps: string[], done: number): Promise<void>;
  /** Sends any other update, such as of usage. */
  report(update: SessionUpdate): Promise<void>;
  pause(ms: number): Promise<void>;
  /** Shows a subagent for as long as it works. */
  delegate(title: string, work: (child: DemoStage) => Promise<void>): Promise<void>;
  /** Undefined if nobody chose. */
  ask(choice: DemoQuestion): Promise<string | undefined>;
  completeTask(summary: string): Promise<void>;
  failTask(reason: string): Promise<void>;
}

/** Slow enough to be seen streaming. */
const wordMs = 8;

export function createStage({ client, sessionId, signal }: DemoTurn): DemoStage {
  async function report(update: SessionUpdate): Promise<void> {
    signal.throwIfAborted();
    await client.notify("session/update", { sessionId, update });
  }

  async function stream(
    sessionUpdate: "agent_message_chunk" | "agent_thought_chunk",
    text: string,
  ): Promise<void> {
    const messageId = randomUUID();
    for (const word of text.split(/(?= )/)) {
      await report({ sessionUpdate, messageId, content: { type: "text", text: word } });
      await delay(wordMs, undefined, { signal });
    }
  }

  function plan(steps: string[], done: number): Promise<void> {
    const entries = steps.map((content, at): PlanEntry => {
      const status = at === done ? "in_progress" : "pending";
      return { content, priority: "medium", status: at < done ? "completed" : status };
    });
    return report({ sessionUpdate: "plan", entries });
  }

  async function ask({ message, question, options }: DemoQuestion): Promise<string | undefined> {
    signal.throwIfAborted();
    const oneOf = Object.entries(options).map(([value, title]) => ({ const: value, title }));
    const properties = { choice: { type: "string" as const, title: question, oneOf } };
    const requestedSchema = { type: "object" as const, properties, required: ["choice"] };
    const asking = client.request(
      "elicitation/create",
      { sessionId, mode: "form", message, requestedSchema },
      { cancellationSignal: signal },
    );
    // A client without forms refuses the call, which is as good as no answer.
    const reply = await Promise.race([asking.catch(() => undefined), once(signal, "abort")]);
    return stringAt(reply, "action") === "accept" ? stringAt(reply, "content", "choice") : undefined;
  }

  async function delegate(title: string, work: (child: DemoStage) => Promise<void>): Promise<void> {
    const child = randomUUID();
    const reportState = (state: "running" | "idle"): Promise<void> =>
      report({ sessionUpdate: "subagent_update", sessionId: child, title, state: { state } });
    await reportState("running");
    await work(createStage({ client, sessionId: child, signal }));
    await reportState("idle");
  }

  async function completeTask(summary: string): Promise<void> {
    signal.throwIfAborted();
    // Another client does not know the method, and a task may be settled already.
    await client.request("_jaah.ai/task_complete", { summary }).catch(async (error: unknown) => {
      if (stringAt(error, "data", "reason") === "RESULT_INVALID")
        await failTask("The demo is scripted, and has no result that fits your schema.");
    });
  }

  async function failTask(reason: string): Promise<void> {
    await client.request("_jaah.ai/task_fail", { reason }).catch(() => {});
  }

  return {
    say: (text) => stream("agent_message_chunk", text),
    think: (text) => stream("agent_thought_chunk", text),
    plan,
    ...createTools({ client, sessionId, signal }, report),
    report,
    pause: (ms) => delay(ms, undefined, { signal }),
    delegate,
    ask,
    completeTask,
    failTask,
  };
}
