import { create } from "@bufbuild/protobuf";
import { Cause, Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Launch, LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { queueOf } from "../../shared/fleet/labels.js";
import { streams, subjectOf } from "../../shared/fleet/names.js";
import { unstarted } from "../../shared/fleet/unstarted.js";
import type { TraceContext } from "../../shared/traces/trace-context.js";
import { actor, call, callOwner, retryWhileNatsIsAway } from "./calls.js";
import { prepared, refuseAnother } from "./launch-checks.js";
import { nodesFor } from "./placement.js";
import { type FleetView, findSession, requireSession, type SessionLocation } from "./sessions.js";

/** Puts a launch in the work queue. While a node could take it at once, it waits for that node's word. */
export async function startSession(
  fleet: FleetView,
  given: Launch = create(LaunchSchema),
  trace?: TraceContext,
): Promise<{ session: Session; created: boolean }> {
  const launch = await prepared(fleet, given);
  const { sessionId } = launch;
  const request = { case: "startSession", value: { launch, ...trace } } as const;
  const queue = queueOf(launch.nodeLabels);
  const deadlineMs = systemClock.monotonicMs() + limits.fleetPlacementMs;

  async function isReplyComing(): Promise<boolean> {
    const { waiting, session } = await requireSession(fleet, sessionId);
    if (systemClock.monotonicMs() > deadlineMs) return false;
    if (!waiting) return session.outcome !== Outcome.CANCELLED && session.state !== SessionState.UNREACHABLE;
    // Runs that are queued beside a free slot wait for their batch, and are in nobody's way.
    return nodesFor(launch, await fleet.roster.list()).some(({ runs }) => runs && runs.live < runs.max);
  }

  const found = await retryWhileNatsIsAway(() => findSession(fleet, sessionId));
  if (found?.waiting) {
    refuseAnother(found, launch);
    return { session: found.session, created: false };
  }
  // Only its owner can tell a repeat from another launch.
  const response = found?.record.nodeId
    ? await callOwner(fleet, found, request, { nowOrNever: true })
    : await call(fleet, subjectOf("launches", queue, sessionId), request, isReplyComing);
  const stored = response?.case === "startSession" ? response.value.session : undefined;
  const session = stored ?? (await retryWhileNatsIsAway(() => requireSession(fleet, sessionId))).session;
  // To a node, a launch that is delivered again looks like a repeat.
  return { session, created: !found?.record.nodeId };
}

/** Settles a waiting launch by the same compare-and-set by which a node would claim it. False if one was faster. */
export async function cancel(
  fleet: FleetView,
  { session, revision, waiting }: SessionLocation,
): Promise<boolean> {
  const sequence = waiting?.sequence ?? 0;
  const end = {
    outcome: Outcome.CANCELLED,
    cause: Cause.CLOSED,
    message: `it was closed while it was queued, by fleet:${actor()}`,
  };
  const record = unstarted(session.sessionId, BigInt(sequence), end);
  if (!(await fleet.sessions.put(session.sessionId, record, revision))) return false;
  // A node that has it in hand drops it.
  await fleet.link
    .use(({ manager }) => manager.streams.deleteMessage(streams.launches, sequence, false))
    .catch(() => {});
  return true;
}
