import type { DescMethod } from "@bufbuild/protobuf";
import {
  Code,
  type ConnectError,
  type ContextKey,
  createContextKey,
  type HandlerContext,
  type Interceptor,
  type StreamRequest,
  type UnaryRequest,
} from "@connectrpc/connect";
import type { Logger } from "pino";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { at } from "../../shared/base/json.js";
import { resultOf, typedFailure } from "../operations/failures.js";
import { type Caller, callerKey } from "./caller.js";
import { hangUpOf, isCausedBy } from "./hang-up.js";
import { authorise } from "./roles.js";
import type { WaitLane } from "./wait-lane.js";

const signalKey: ContextKey<AbortSignal> = createContextKey(AbortSignal.abort());

/** Aborts, with the error to give, when a parked call must end: the caller left, was replaced, or the service stops. */
export function signalOf(context: HandlerContext): AbortSignal {
  return context.values.get(signalKey);
}

export interface CallRecord {
  method: string;
  /** `OK`, or the error's reason. */
  result: string;
  seconds: number;
}

export interface EdgeOptions {
  log: Logger;
  lane: WaitLane;
  onCall(call: CallRecord): void;
}

/** What every call passes through: authorise, admit, and turn any failure into a typed error. */
export interface Edge {
  interceptor: Interceptor;
  /** Refuses new calls and ends the parked ones. */
  close(): void;
}

export function createEdge({ log, lane, onCall }: EdgeOptions): Edge {
  const parked = new Set<AbortController>();
  const goingDown = (): Error => refusal("SHUTTING_DOWN", "the service is stopping; call again");
  let closed = false;

  function park(request: UnaryRequest | StreamRequest, caller: Caller): AbortController {
    const call = new AbortController();
    lane.admit(caller, request.method, call);
    parked.add(call);
    call.signal.addEventListener("abort", () => parked.delete(call));
    const leave = (): void => call.abort(hangUpOf(request.signal));
    if (request.signal.aborted) leave();
    else request.signal.addEventListener("abort", leave);
    request.contextValues.set(signalKey, call.signal);
    return call;
  }

  /** A log line names the verb and never its arguments, since some are keys. */
  function record(method: DescMethod, caller: Caller, startedAt: number, failure?: unknown): void {
    const error = failure === undefined ? undefined : typedFailure(failure);
    const result = error ? resultOf(error) : "OK";
    const line = { method: method.name, role: caller.role, ...identityOf(caller), result };
    if (result === "INTERNAL") log.error({ ...line, err: failure }, "a call failed");
    else if (error?.code === Code.PermissionDenied) log.warn(line, "a call was denied");
    else log.debug(line, "call");
    onCall({ method: method.name, result, seconds: (performance.now() - startedAt) / 1000 });
  }

  const interceptor: Interceptor = (next) => async (request) => {
    const startedAt = performance.now();
    const caller = request.contextValues.get(callerKey);
    let call: AbortController | undefined;
    let finished = false;
    function done(thrown?: unknown): ConnectError | undefined {
      const failure = thrown === undefined ? undefined : causeOf(thrown, request, call);
      const error = failure === undefined ? undefined : typedFailure(failure);
      if (!finished) record(request.method, caller, startedAt, failure);
      finished = true;
      call?.abort();
      return error;
    }
    try {
      if (closed) throw goingDown();
      authorise(caller, request.method);
      if (parks(request)) call = park(request, caller);
      const response = await next(request);
      if (!response.stream) {
        done();
        return response;
      }
      // A stream that its reader has left is never pulled again, so it cannot be the one to tell of its end.
      const abandon = (): void => void done(hangUpOf(request.signal));
      if (request.signal.aborted) abandon();
      else request.signal.addEventListener("abort", abandon);
      return { ...response, message: watched(response.message, done) };
    } catch (failure) {
      throw done(failure);
    }
  };

  return {
    interceptor,
    close(): void {
      closed = true;
      for (const call of parked) call.abort(goingDown());
    },
  };
}

function identityOf(caller: Caller): { actor?: string; session_id?: string } {
  if (caller.role === "operator") return { actor: caller.actor };
  return "host" in caller ? { session_id: caller.host.sessionId } : {};
}

/** An abort breaks what a parked call had started, such as git, in any way. Other calls must trace their failure to it. */
function causeOf(
  thrown: unknown,
  { signal }: UnaryRequest | StreamRequest,
  parked?: AbortController,
): unknown {
  if (parked?.signal.aborted && resultOf(thrown) === "INTERNAL") return hangUpOf(parked.signal);
  return isCausedBy(signal, thrown) ? hangUpOf(signal) : thrown;
}

function parks({ stream, method, message }: UnaryRequest | StreamRequest): boolean {
  return stream || (method === OperatorService.method.sendIntent && at(message, "wait") === true);
}

async function* watched<T>(
  messages: AsyncIterable<T>,
  done: (failure?: unknown) => Error | undefined,
): AsyncGenerator<T> {
  try {
    yield* messages;
  } catch (failure) {
    throw done(failure);
  }
  done();
}
