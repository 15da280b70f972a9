import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  type Answer,
  Decision,
  RequestType,
  RuntimeRequestSchema,
} from "../../gen/jaah/runtime/v1/request_pb.js";
import { refusal } from "../../services/shared/base/errors.js";
import { newId } from "../../services/shared/base/ids.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import type { CallsInFlight } from "./calls-in-flight.js";
import type { Outbox } from "./outbox.js";
import type { ServiceLink } from "./service-link.js";

type RequestInit = MessageInitShape<typeof RuntimeRequestSchema>;

export interface HeldAnswer {
  decision: Decision;
  answers: Record<string, Answer>;
  /** The host gave it up, and nobody resolved it. */
  isWithdrawn?: boolean;
}

/** The agent's calls, and a sandbox's connections, that wait for a person. */
export interface HeldRequests {
  /** Opens a request and waits for its resolution, for as long as that takes. */
  ask(request: RequestInit, call: { withdrawn: AbortSignal; bytes: number }): Promise<HeldAnswer>;
  /** Resolves every one as cancelled at once, whether or not the service can be told. */
  cancelAll(): void;
}

export interface HeldOptions {
  link: Pick<ServiceLink, "sessionId" | "call" | "follow">;
  outbox: Pick<Outbox, "flushed">;
  calls: CallsInFlight;
  redactor: Redactor;
  attempt: number;
  onCount(count: number): void;
}

const cancelled: HeldAnswer = { decision: Decision.CANCEL, answers: {}, isWithdrawn: true };

export function createHeldRequests(options: HeldOptions): HeldRequests {
  const { link, outbox, calls, redactor, attempt, onCount } = options;
  const held = new Set<AbortController>();
  let heldBytes = 0;
  let opened = 0;

  /** Gives the request's id, unless it was given up first. */
  async function open(init: RequestInit, signal: AbortSignal): Promise<string | undefined> {
    const request = redactor.deep(create(RuntimeRequestSchema, init));
    // The numbers make it unique in the session. The random end keeps a typing slip from answering its neighbour.
    request.id = `${attempt}-${++opened}-${newId(2)}`;
    request.type = RequestType.USER_INPUT;
    // What the agent said before it asked comes first in the stream.
    await outbox.flushed();
    if (signal.aborted) return undefined;
    const { requestId } = await link.call("requestOpen", { sessionId: link.sessionId, request });
    return requestId;
  }

  async function openAndWait(init: RequestInit, bytes: number, signal: AbortSignal): Promise<HeldAnswer> {
    const requestId = await calls.track(bytes, () => open(init, signal));
    if (requestId === undefined) return cancelled;
    for await (const resolution of link.follow("requestWait", () => ({ requestId }), signal)) {
      if (resolution.decision !== Decision.UNSPECIFIED) return resolution;
    }
    await calls.track(bytes, () => link.call("requestCancel", { requestId }));
    return cancelled;
  }

  return {
    async ask(request, { withdrawn, bytes }): Promise<HeldAnswer> {
      if (held.size >= limits.heldCalls || heldBytes >= limits.heldCallBytes) {
        throw refusal("LIMIT_EXCEEDED", `${held.size} questions are open already`);
      }
      const call = new AbortController();
      const gaveUp = new Promise<HeldAnswer>((resolve) =>
        call.signal.addEventListener("abort", () => resolve(cancelled)),
      );
      withdrawn.addEventListener("abort", () => call.abort());
      held.add(call);
      heldBytes += bytes;
      onCount(held.size);
      try {
        return await Promise.race([openAndWait(request, bytes, call.signal), gaveUp]);
      } finally {
        call.abort();
        held.delete(call);
        heldBytes -= bytes;
        // The reply to the agent goes out first.
        setImmediate(() => onCount(held.size));
      }
    },
    cancelAll(): void {
      for (const call of held) call.abort();
    },
  };
}
