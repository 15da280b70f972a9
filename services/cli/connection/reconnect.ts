import { existsSync } from "node:fs";
import type { CallOptions } from "@connectrpc/connect";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { systemClock } from "../../shared/base/clock.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { isServiceLost, withRetry } from "../../shared/base/retry.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import { ensureService, isListening } from "../../shared/client/local-service.js";
import { systemService } from "../../shared/client/system-service.js";
import { operatorSocketIn, stateDir } from "../../shared/state/paths.js";

/** What to do when the service does not answer. Either step may throw to give up. */
export interface Recovery {
  /** Before a unary call is repeated. `answered` says whether any call has succeeded so far. */
  beforeRetry(error: unknown, answered: boolean): Promise<void>;
  /** Before a stream is opened again. */
  afterBreak(): Promise<void>;
}

export function localRecovery(socketPath: string): Recovery {
  let stoppedAt: number | undefined;

  async function start(): Promise<void> {
    // The system's service is systemd's to start, and one of the caller's own would not know its runs.
    if (socketPath !== operatorSocketIn(stateDir()) || systemService() !== undefined) return;
    if (!existsSync(stateDir())) throw new Error(`the state folder ${stateDir()} has been removed`);
    await ensureService([stateDir()]);
    stoppedAt = undefined;
  }

  /**
   * A crash leaves the socket's file behind, and a stop removes it. After a stop, whoever asked for it
   * gets the time to see it through and to start a service of their own.
   */
  async function afterBreak(): Promise<void> {
    if (await isListening(socketPath)) {
      stoppedAt = undefined;
      return;
    }
    stoppedAt ??= systemClock.monotonicMs();
    if (existsSync(socketPath) || systemClock.monotonicMs() - stoppedAt > limits.shutdownMs) await start();
  }

  return { beforeRetry: start, afterBreak };
}

export function remoteRecovery(url: string): Recovery {
  return {
    async beforeRetry(error: unknown, answered: boolean): Promise<void> {
      // A wrong address or certificate looks like an outage, and waiting would not mend it.
      if (answered || !isServiceLost(error)) return;
      throw new Error(
        `cannot reach ${url}: ${messageOf(error).trim()}\nCheck the address, and --ca, --cert and --key.`,
      );
    },
    afterBreak: async (): Promise<void> => {},
  };
}

type UnaryCall = (request: unknown, options?: CallOptions) => Promise<unknown>;

/** Gives each unary call a deadline, and repeats it with the same ids while the service is away. */
export function withRetries(client: OperatorClient, recovery: Recovery): OperatorClient {
  let answered = false;

  function retrying(call: UnaryCall): UnaryCall {
    return async (request, options) => {
      let firstFailedAt: number | undefined;
      const onRetry = async (error: unknown): Promise<void> => {
        firstFailedAt ??= systemClock.monotonicMs();
        if (reasonOf(error) === "STORAGE_FAILED") throw error;
        if (systemClock.monotonicMs() - firstFailedAt > limits.serviceGoneMs) {
          throw new Error(`the service does not answer: ${messageOf(error)}\nCheck it with: jaah doctor`);
        }
        await recovery.beforeRetry(error, answered);
      };
      const once = (): Promise<unknown> => call(request, { timeoutMs: limits.callMs, ...options });
      const response = await withRetry(once, { clock: systemClock, signal: options?.signal, onRetry });
      answered = true;
      return response;
    };
  }

  const calls = client as unknown as Record<string, UnaryCall>;
  const unary = OperatorService.methods.filter(({ methodKind }) => methodKind === "unary");
  return {
    ...client,
    ...Object.fromEntries(unary.map(({ localName }) => [localName, retrying(calls[localName] as UnaryCall)])),
  };
}
