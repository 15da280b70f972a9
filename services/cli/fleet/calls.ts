import { hostname } from "node:os";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { durationMs } from "@bufbuild/protobuf/wkt";
import {
  type FleetCall,
  FleetCallSchema,
  type FleetNode,
  type FleetRefusal,
  type FleetReply,
} from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { messageOf, type Reason, reasonCodes, refusal } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs, withRetry } from "../../shared/base/retry.js";
import { isStoreFull } from "../../shared/fleet/link.js";
import { subjectOf } from "../../shared/fleet/names.js";
import type { FleetView, SessionLocation } from "./sessions.js";

type Request = NonNullable<MessageInitShape<typeof FleetCallSchema>["request"]>;
export type Response = FleetReply["response"];

/** Repeats a step while NATS is away, as long as a call waits for a service. */
export function retryWhileNatsIsAway<T>(step: () => Promise<T>): Promise<T> {
  let firstFailedAtMs: number | undefined;
  function onRetry(error: unknown): void {
    firstFailedAtMs ??= systemClock.monotonicMs();
    if (isStoreFull(error)) throw refusal("LIMIT_EXCEEDED", messageOf(error));
    if (systemClock.monotonicMs() - firstFailedAtMs > limits.serviceGoneMs) throw new Error(messageOf(error));
  }
  return withRetry(step, { clock: systemClock, onRetry });
}

/** A pause between two looks at what a node is doing: short at first. */
export function pause(looks: number): Promise<void> {
  return sleep(systemClock, backoffMs(looks / 2, limits.fleetPollMs));
}

/**
 * Stores a call durably, and waits for its reply while `isReplyComing` says that one is coming. A refusal is
 * thrown. Without a reply the call stays in NATS until a node takes it.
 */
export async function call(
  fleet: FleetView,
  subject: string,
  request: Request,
  isReplyComing: () => Promise<boolean>,
): Promise<Response | undefined> {
  const message: FleetCall = create(FleetCallSchema, { callId: newId(16), actor: actor(), request });
  await retryWhileNatsIsAway(() => fleet.send(subject, message));
  for (let looks = 0; ; looks++) {
    await pause(looks);
    const attended = await retryWhileNatsIsAway(isReplyComing);
    const response = (await retryWhileNatsIsAway(() => fleet.replies.get(message.callId))).value?.response;
    if (response?.case === "refusal") throw errorOf(response.value);
    if (response || !attended) return response;
  }
}

export function errorOf({ reason, message }: FleetRefusal): Error {
  return refusal(
    reason in reasonCodes ? (reason as Reason) : "INTERNAL",
    message.replace(/`jaah (?=resume|requests|ps|rm|land|diff)/g, "`jaah --fleet "),
  );
}

/** The node that owns a session. With `nowOrNever`, or once the session has ended, it must be reachable. */
export async function ownerOf(
  fleet: FleetView,
  { session: { sessionId, node, state, message }, record }: SessionLocation,
  { nowOrNever = false } = {},
): Promise<{ node: string; owner?: FleetNode }> {
  if (node === undefined) {
    const reason = state === SessionState.ENDED ? "SESSION_ENDED" : "SESSION_UNCLAIMED";
    throw refusal(reason, `no node has taken session ${sessionId}: ${message}`);
  }
  const owner = await retryWhileNatsIsAway(() => fleet.roster.get(node));
  const replaced = owner !== undefined && owner.nodeId !== record.nodeId;
  if (replaced || ((nowOrNever || state === SessionState.ENDED) && !owner?.reachable)) {
    const why = owner?.problem ? `: ${owner.problem}` : "";
    const fate = replaced ? "whose name another state folder has taken" : `which is unreachable${why}`;
    throw refusal("NODE_UNREACHABLE", `session ${sessionId} belongs to node ${node}, ${fate}`);
  }
  return { node, owner };
}

/** A call for the node that owns a session. If that is unreachable, the result is undefined and it gets the call later. */
export async function callOwner(
  fleet: FleetView,
  found: SessionLocation,
  request: Request,
  options?: { nowOrNever: boolean },
): Promise<Response | undefined> {
  const { node, owner } = await ownerOf(fleet, found, options);
  return callNode(fleet, node, owner, request);
}

export function callNode(
  fleet: FleetView,
  node: string,
  owner: FleetNode | undefined,
  request: Request,
): Promise<Response | undefined> {
  let slowAtMs =
    systemClock.monotonicMs() + (owner?.unreachableAfter ? durationMs(owner.unreachableAfter) : 0);
  return call(fleet, subjectOf("calls", node), request, async () => {
    const { reachable, problem } = (await fleet.roster.get(node)) ?? {};
    if (!reachable) return false;
    if (systemClock.monotonicMs() < slowAtMs) return true;
    slowAtMs = Number.POSITIVE_INFINITY;
    fleet.onSlow?.(node, problem);
    return true;
  });
}

export function actor(): string {
  return `${process.env.USER || `uid ${process.getuid?.()}`}@${hostname()}`;
}
