import type { DescMethod, JsonObject } from "@bufbuild/protobuf";
import { type CallOptions, type Client, createClient } from "@connectrpc/connect";
import type { Logger } from "pino";
import { AgentService } from "../../gen/jaah/runtime/v1/agent_service_pb.js";
import { RuntimeService } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { type Clock, sleep } from "../../services/shared/base/clock.js";
import { newId } from "../../services/shared/base/ids.js";
import { limits } from "../../services/shared/base/limits.js";
import {
  backoffMs,
  isRetryable,
  isServiceLost,
  type RetryOptions,
  withRetry,
} from "../../services/shared/base/retry.js";
import { callAgentVerb } from "../../services/shared/client/agent-verbs.js";
import { transportTo } from "../../services/shared/client/connection.js";
import { hostSecretHeader } from "../../services/shared/launch/guest.js";
import { createRetryLog } from "./retry-log.js";

type Runtime = Client<typeof RuntimeService>;
type Streaming = "controlWait" | "requestWait";
type Unary = Exclude<keyof Runtime, Streaming>;
type RequestOf<Method extends keyof Runtime> = Parameters<Runtime[Method]>[0];
type ResponseOf<Method extends Unary> = Awaited<ReturnType<Runtime[Method]>>;
type MessageOf<Method extends Streaming> =
  ReturnType<Runtime[Method]> extends AsyncIterable<infer Message> ? Message : never;

/** A host's one connection to the service. It outlasts any number of the service's restarts. */
export interface ServiceLink {
  readonly sessionId: string;
  readonly socketPath: string;
  /** Makes an idempotent call until the service answers it. Only a refusal is thrown. */
  call<Method extends Unary>(
    method: Method,
    request: RequestOf<Method>,
    options?: Pick<RetryOptions, "signal" | "onRetry">,
  ): Promise<ResponseOf<Method>>;
  /** Keeps a stream open, and opens it again after each break, until the signal aborts. */
  follow<Method extends Streaming>(
    method: Method,
    request: () => RequestOf<Method>,
    signal: AbortSignal,
  ): AsyncGenerator<MessageOf<Method>>;
  callAgentVerb(verb: DescMethod, args: Record<string, unknown>): Promise<JsonObject>;
  /** For how long no service has answered. */
  lostForMs(): number;
}

export interface LinkOptions {
  clock: Clock;
  log: Logger;
  socketPath: string;
  sessionId: string;
}

const secretBytes = 32;

export function linkToService({ clock, log, socketPath, sessionId }: LinkOptions): ServiceLink {
  const { transport } = transportTo({ socketPath });
  const runtime = createClient(RuntimeService, transport);
  const agent = createClient(AgentService, transport);
  const retries = createRetryLog(log);
  /** In a guest only this tells the host from its agent, so it is nowhere but in memory. */
  const headers = { [hostSecretHeader]: newId(secretBytes) };
  let lostAtMs: number | undefined;

  function invoke<Result>(method: keyof Runtime, request: unknown, options: CallOptions): Result {
    return (runtime[method] as (request: unknown, options: CallOptions) => Result)(request, {
      ...options,
      headers,
    });
  }

  return {
    sessionId,
    socketPath,
    async call(method, request, { signal, onRetry } = {}) {
      const { name } = RuntimeService.method[method];
      const send = (): Promise<never> => invoke(method, request, { timeoutMs: limits.callMs });
      const response = await withRetry(send, {
        clock,
        signal,
        onRetry(error: unknown): void | Promise<void> {
          lostAtMs = isServiceLost(error) ? (lostAtMs ?? clock.monotonicMs()) : undefined;
          retries.failed(name, error);
          return onRetry?.(error);
        },
      });
      lostAtMs = undefined;
      retries.succeeded(name);
      return response;
    },
    async *follow(method, request, signal) {
      const { name } = RuntimeService.method[method];
      for (let failures = 0; !signal.aborted; failures++) {
        try {
          for await (const message of invoke<AsyncIterable<never>>(method, request(), { signal })) {
            failures = 0;
            retries.succeeded(name);
            yield message;
          }
        } catch (error) {
          if (signal.aborted) return;
          if (!isRetryable(error)) throw error;
          retries.failed(name, error);
        }
        await sleep(clock, backoffMs(failures), signal);
      }
    },
    async callAgentVerb(verb, args) {
      const response = await callAgentVerb(agent, clock, verb, args, (error) =>
        retries.failed(verb.name, error),
      );
      retries.succeeded(verb.name);
      return response;
    },
    lostForMs: () => (lostAtMs === undefined ? 0 : clock.monotonicMs() - lostAtMs),
  };
}
