import type { CallOptions, HandlerContext, ServiceImpl } from "@connectrpc/connect";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { isRetryable } from "../../shared/base/retry.js";
import type { CommandConnection } from "../connection/connect.js";
import { note } from "../terminal/output.js";
import { adaptedVerbs } from "./adapted-verbs.js";

type Verb = keyof typeof OperatorService.method;
type Call = (request: unknown, options: CallOptions) => Promise<unknown> & AsyncIterable<unknown>;

/** A new verb is closed to the page until it is named here. None writes an account, or takes variables. */
const allowed: Verb[] = [
  "getSession",
  "listSessions",
  "searchSessions",
  "watchSessions",
  "watchEvents",
  "readEvents",
  "getDiff",
  "listRequests",
  "answerRequest",
  "sendIntent",
  "removeSession",
  "getUsage",
  "listAccounts",
  "listProviders",
  "getStatus",
];

/** These take as long as an agent or git does. */
const slow: Verb[] = ["sendIntent", "answerRequest", "removeSession"];

/**
 * The verbs of OperatorService that the page may call. A stream is read as fast as the page reads it. While the
 * service is away a call fails at once, since a browser has few connections, and the page repeats it.
 */
export function forwardedVerbs(node: CommandConnection): Partial<ServiceImpl<typeof OperatorService>> {
  const client = node.unretried ?? node.client;
  const calls = { ...client, ...adaptedVerbs(node, client) } as unknown as Record<Verb, Call>;
  const recover = createRecovery(node);

  function fail(error: unknown, signal: AbortSignal): never {
    if (!signal.aborted && isRetryable(error)) recover();
    throw error;
  }

  function unary(verb: Verb): unknown {
    const timeoutMs = slow.includes(verb) ? 0 : limits.callMs;
    return async (request: unknown, { signal }: HandlerContext) => {
      try {
        return await calls[verb](request, { timeoutMs, signal });
      } catch (error) {
        return fail(error, signal);
      }
    };
  }

  function streaming(verb: Verb): unknown {
    return async function* (request: unknown, { signal }: HandlerContext) {
      try {
        yield* calls[verb](request, { signal });
      } catch (error) {
        fail(error, signal);
      }
    };
  }

  const bind = (verb: Verb): unknown =>
    OperatorService.method[verb].methodKind === "unary" ? unary(verb) : streaming(verb);
  return Object.fromEntries(allowed.map((verb) => [verb, bind(verb)]));
}

/** Brings the service back in the background, one try at a time, and says each new obstacle once. */
function createRecovery(node: CommandConnection): () => void {
  let isTrying = false;
  let obstacle: string | undefined;

  async function tryOnce(): Promise<void> {
    isTrying = true;
    const met = await node.onBreak().then(() => undefined, messageOf);
    if (met !== undefined && met !== obstacle) note(`jaah: ${met}`);
    obstacle = met;
    isTrying = false;
  }

  return () => {
    if (!isTrying) void tryOnce();
  };
}
