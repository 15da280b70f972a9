import type { Reader } from "../../services/shared/agents/reading/reader.js";
import { recognised } from "../../services/shared/agents/recognise.js";
import type { Clock } from "../../services/shared/base/clock.js";
import type { Update } from "../events/facts.js";
import type { Control } from "../mcp/control.js";
import type { AgentPlan } from "../process/agent-plan.js";
import { type RequestHandlers, serveAgentRequest } from "./agent-requests.js";
import { shakeHands } from "./handshake.js";
import { createPeer, type IncomingCall, type PeerOptions, RpcError, rpcCodes } from "./peer.js";
import { type AgentSession, sessionOn } from "./session.js";
import { trackControls } from "./session-controls.js";
import { settableOption } from "./session-settings.js";
import { stepsOn } from "./step.js";
import { parseUpdate } from "./updates.js";

/** What the agent says, as typed facts. */
export interface AgentHandlers extends RequestHandlers {
  onUpdate(update: Update, frameBytes: number): void;
  onUnknownNotification(): void;
  onBadFrame(line: string): void;
  /** The host has answered a request with an error of its own. */
  onRefused(method: string, why: string): void;
  /** The session's config options or slash commands may have changed. */
  onControls(): void;
  /** The agent's session has its id. The handshake goes on. */
  onOpened(sessionRef: string): void;
}

export interface ConnectionOptions extends Pick<PeerOptions, "write" | "tap"> {
  clock: Clock;
  plan: AgentPlan;
  control: Control;
  handlers: AgentHandlers;
  /** Whether the attempt is ending, so that the handshake should go no further. */
  isOver(): boolean;
}

/** ACP with one agent. Outside this folder nothing depends on the protocol's version. */
export interface AgentConnection {
  receive(line: string): void;
  /** Shakes hands. It throws a StepFailure. */
  open(): Promise<AgentSession>;
  /** Abandons the calls that have no reply. */
  close(): void;
}

export function connectToAgent(options: ConnectionOptions): AgentConnection {
  const { clock, plan, control, handlers, isOver, write, tap } = options;
  const reader = (): Reader => plan.profile.reader;
  let replaying = false;

  async function serve(method: string, params: unknown, call: IncomingCall): Promise<unknown> {
    try {
      return await serveAgentRequest({ reader: reader(), handlers }, method, params, call);
    } catch (error) {
      // An error with data is the service's answer to a verb.
      const isOwn =
        error instanceof RpcError && error.code !== rpcCodes.cancelled && error.data === undefined;
      if (isOwn) handlers.onRefused(method, error.message);
      throw error;
    }
  }

  const peer = createPeer({
    write,
    tap,
    onRequest: serve,
    onBadFrame: handlers.onBadFrame,
    onNotification(method: string, params: unknown, frameBytes: number): void {
      if (method !== "session/update") {
        handlers.onUnknownNotification();
        return;
      }
      controls.hear(params);
      if (!replaying) handlers.onUpdate(parseUpdate(reader(), params), frameBytes);
    },
  });
  const step = stepsOn({ peer, clock, reader, isOver });
  const controls = trackControls(step, handlers.onControls);

  return {
    receive: peer.receive,
    async open(): Promise<AgentSession> {
      const opened = await shakeHands({
        plan,
        step,
        control,
        isOver,
        controls,
        onNamed(name: string): void {
          plan.profile = recognised(plan.profile, name);
        },
        onOpened: handlers.onOpened,
        onReplay(): void {
          replaying = true;
        },
      });
      replaying = false;
      return {
        ...sessionOn(peer, reader(), opened, plan.trace),
        controls: controls.current,
        async setOption(id: string, value: string): Promise<void> {
          await controls.set(settableOption(plan, controls, id, value), value);
        },
      };
    },
    close: peer.close,
  };
}
