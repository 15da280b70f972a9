import type { JsMsg } from "@nats-io/jetstream";
import { Outcome } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type FleetCall, FleetCallSchema } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { idForm, isId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { queueOf } from "../../shared/fleet/labels.js";
import { launchAddressOf, subjectOf } from "../../shared/fleet/names.js";
import { skipUnreadable, unpackMessage } from "../../shared/fleet/parts.js";
import { WriteFailure } from "../store/line-file.js";
import { createLocks } from "../store/locks.js";
import { serveCalls } from "./call-queue.js";
import { actorOf, createCalls } from "./calls.js";
import { rest } from "./heartbeat.js";
import { serveLaunchQueues } from "./launch-queues.js";
import { freeSlots, type Member } from "./member.js";
import type { Reports } from "./reports.js";

/** Takes the calls for this node's sessions, and launches while it has a free slot. */
export function startIntake(member: Member, reports: Reports): void {
  const { sessions, log, board, name, problems, stopping } = member;
  const calls = createCalls(member, reports);
  /** A session's launch and calls are carried out one at a time, and wait for no other session's. */
  const lanes = createLocks();
  /** The launches in hand. Each holds a slot until its session does. */
  const taking = new Set<JsMsg>();

  function hasRoom(): boolean {
    const unstored = [...taking].filter(({ subject }) => !sessions.has(launchAddressOf(subject).sessionId));
    return !problems.stopsLaunches() && freeSlots(member) > unstored.length;
  }

  async function ready(): Promise<void> {
    while (!stopping.aborted && !hasRoom()) await rest(member, limits.fleetPollMs, hasRoom);
  }

  /** False if the disk refuses it. */
  function perform(call: FleetCall, message: JsMsg): Promise<boolean> {
    return calls.perform(call, message).then(
      () => true,
      (error: unknown) => {
        if (!(error instanceof WriteFailure)) throw error;
        return false;
      },
    );
  }

  /**
   * The claim comes first. A node that dies before it has left nothing, and any node may take the launch.
   * One that dies after it may have started the run, so a redelivery goes to it alone, and waits there.
   */
  async function place(message: JsMsg): Promise<void> {
    const { sessionId } = launchAddressOf(message.subject);
    const call = await unpackMessage(board.link, FleetCallSchema, message.data).catch(skipUnreadable);
    const record = isId(sessionId) ? await reports.claim(sessionId, BigInt(message.seq)) : undefined;
    const fault = faultOf(message.subject, call);
    if (fault !== undefined || call === undefined) {
      log.warn(
        {
          actor: call && actorOf(call),
          method: "StartSession",
          session_id: isId(sessionId) ? sessionId : undefined,
          result: "LAUNCH_INVALID",
        },
        "a change was refused",
      );
      return calls.refuse(refusal("LAUNCH_INVALID", fault ?? ""), {
        callId: call?.callId,
        launchOf: sessionId,
      });
    }
    if (record?.nodeId === member.id && (await perform(call, message))) return;
    if (record?.nodeId) return board.send(subjectOf("calls", record.session?.node ?? name), call);
    // With no owner, this launch was cancelled or refused already. Its sender may not have been told.
    if (record?.session?.outcome !== Outcome.FAILED) return;
    const value = { reason: "LAUNCH_INVALID", message: record.session.message };
    await calls.reply(call.callId, { case: "refusal", value });
  }

  async function takeLaunch(message: JsMsg): Promise<boolean> {
    // Another queue, or a caller on the node, may have had the slot since the pull went out.
    if (!hasRoom()) return false;
    taking.add(message);
    const { sessionId } = launchAddressOf(message.subject);
    await lanes.hold(sessionId, () => place(message)).finally(() => taking.delete(message));
    return true;
  }

  void serveCalls(member, calls, lanes);
  void serveLaunchQueues(member, { ready, take: takeLaunch });
}

function faultOf(subject: string, call: FleetCall | undefined): string | undefined {
  const { queue, sessionId } = launchAddressOf(subject);
  const launch = call?.request.case === "startSession" ? call.request.value.launch : undefined;
  if (call === undefined) {
    return (
      "NATS has dropped a part of this large launch while it waited, so start it again or raise fleet.max_bytes; " +
      "or else the message is no jaah.runtime.v1.FleetCall in binary"
    );
  }
  if (launch === undefined) return "the message is a jaah.runtime.v1.FleetCall with no launch";
  if (call.request.case === "startSession" && call.request.value.validateOnly)
    return "validate_only: is for a node's calls";
  if (!isId(sessionId)) return `session_id: must match ${idForm}`;
  if (launch.sessionId !== sessionId) return "session_id: is not the last token of the subject";
  return queueOf(launch.nodeLabels) === queue ? undefined : "node_labels: are not those of the subject";
}
