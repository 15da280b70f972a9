import type { FleetCall } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { IntentOutcome } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import type {
  AnswerRequestRequest,
  SendIntentRequest,
  StartSessionRequest,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { Decision, type StoredRequest } from "../../../gen/jaah/runtime/v1/request_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, reasonOf, refusal } from "../../shared/base/errors.js";
import { isId, sessionOfRequest } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { isRetryable } from "../../shared/base/retry.js";
import { audited, type Change } from "../operations/audit.js";
import type { Verb } from "../operations/change-lines.js";
import { listedSession } from "../operations/describe.js";
import { sendIntent } from "../operations/intents.js";
import { removeSession } from "../operations/remove.js";
import { readRequest, submitAnswer } from "../operations/requests.js";
import { recordLanding } from "../operations/results.js";
import { resumeSession } from "../operations/resume.js";
import { startSession } from "../operations/start.js";
import { WriteFailure } from "../store/line-file.js";
import type { Member } from "./member.js";
import { explain, type Response, refusalIn } from "./replies.js";
import { idTaken, type Reports } from "./reports.js";
import { createStreams } from "./streams.js";
import { takesWrites, writeFaultOf } from "./write-faults.js";

/** Where a call stands in its queue. */
export interface Envelope {
  seq: number;
  time: Date;
  /** It may have been carried out before. */
  redelivered: boolean;
}

export function actorOf(call: Pick<FleetCall, "actor">): string {
  return `fleet:${call.actor.slice(0, limits.labelBytes)}`;
}

export interface Calls {
  /** Carries a call out and stores its reply. It throws only if a later try may go better. */
  perform(call: FleetCall, message: Envelope): Promise<void>;
  /** Tells the sender. The first reply stands. */
  reply(callId: string, response: Response): Promise<void>;
  /** Tells the sender, and frees the id of a launch. */
  refuse(error: unknown, about: { callId?: string; launchOf?: string }): Promise<void>;
}

export function createCalls(member: Member, reports: Reports): Calls {
  const { sessions, clock, board, name, id: nodeId, stopping } = member;
  const answerPull = createStreams(member, reports);

  async function reported(sessionId: string): Promise<Session> {
    await reports.report(sessionId);
    return { ...(await listedSession(sessions, sessionId)), node: name };
  }

  async function start(
    given: StartSessionRequest,
    actor: string,
  ): Promise<{ sessionId: string; created: boolean }> {
    const request = { ...given, callerEnv: {}, passedEnv: {}, hostPid: undefined };
    if (request.validateOnly) return startSession(member, request, actor);
    const sessionId = request.launch?.sessionId ?? "";
    const record = isId(sessionId) ? (await board.sessions.get(sessionId)).value : undefined;
    if (!record?.nodeId) throw refusal("LAUNCH_INVALID", "a new launch must come through the work queue");
    // What this node has stored and no longer has was pruned, and must not run again.
    if (record.nodeId !== nodeId || (record.stored && !sessions.has(sessionId))) throw idTaken(record);
    return startSession(member, request, actor);
  }

  async function send(
    request: SendIntentRequest,
    actor: string,
    sentAt: Date,
  ): ReturnType<typeof sendIntent> {
    const intentId = request.intent?.id;
    if (!intentId) throw refusal("INVALID_REQUEST", "intent.id: is required, so that a repeat does no harm");
    if (clock.now() - sentAt.getTime() > limits.intentMs) return { intentId, outcome: IntentOutcome.EXPIRED };
    return sendIntent(member, { ...request, wait: false }, actor, stopping);
  }

  /** After a crash, the answer that stands may be this very call's. */
  async function resolve(
    request: AnswerRequestRequest,
    actor: string,
    again: boolean,
  ): Promise<StoredRequest> {
    return submitAnswer(member, request, actor).catch(async (error: unknown) => {
      if (!again || reasonOf(error) !== "REQUEST_RESOLVED") throw error;
      const stands = await readRequest(sessions, request.requestId);
      if (stands.actor !== actor || stands.decision !== (request.decision || Decision.ACCEPT)) throw error;
      return stands;
    });
  }

  async function respond({ request, ...call }: FleetCall, message: Envelope): Promise<Response> {
    const actor = actorOf(call);
    // Only the change itself is logged. The report that follows may fail, and the change stands all the same.
    const change = <T>(work: () => Promise<T>): Promise<T> =>
      audited(member, { verb: request.case, actor, request: request.value } as Change<Verb>, work);
    switch (request.case) {
      case "startSession": {
        const { sessionId, created } = await change(() => start(request.value, actor));
        const value = request.value.validateOnly ? {} : { session: await reported(sessionId), created };
        return { case: request.case, value };
      }
      case "resumeSession": {
        const resumeId = request.value.resumeId || `fleet-${message.seq}`;
        const resume = { ...request.value, resumeId, callerEnv: {}, passedEnv: {} };
        const afterSeq = await change(() => resumeSession(member, resume));
        return { case: request.case, value: { session: await reported(resume.sessionId), afterSeq } };
      }
      case "sendIntent":
        return { case: request.case, value: await change(() => send(request.value, actor, message.time)) };
      case "answerRequest": {
        const { requestId } = request.value;
        const resolved = await change(() => resolve(request.value, actor, message.redelivered));
        await reports.report(sessionOfRequest(requestId));
        await reports.reportRequests([requestId]);
        return { case: request.case, value: { request: resolved } };
      }
      case "recordLanding":
        await change(() => recordLanding(member, request.value));
        await reports.report(request.value.sessionId);
        return { case: request.case, value: {} };
      case "removeSession": {
        // Also if it was gone already: a crash may have come before the fleet was told.
        const value = await change(() => removeSession(member, request.value)).finally(() =>
          reports.reportRemoval(request.value.sessionId),
        );
        return { case: request.case, value };
      }
      default:
        member.log.warn({ actor }, "an unknown call was refused");
        throw refusal("INVALID_REQUEST", `node ${name} does not know this call; it may need an upgrade`);
    }
  }

  async function reply(callId: string, response: Response): Promise<void> {
    if (isId(callId)) await board.replies.put(callId, { response }, 0);
  }

  /** Whether a later try of a call may go better. If it waits for the disk, the node says so meanwhile. */
  async function mayPass(failure: unknown, isLaunch: boolean): Promise<boolean> {
    if (!(failure instanceof WriteFailure))
      return isRetryable(failure) || reasonOf(failure) === "FLEET_DENIED";
    const fault = await writeFaultOf(failure, { isLaunch, takesWrites: () => takesWrites(sessions.folders) });
    if (fault === "lasting") return false;
    member.problems.raise(fault === "node" ? "disk" : "sessionFiles", messageOf(failure));
    return true;
  }

  async function refuse(failure: unknown, { callId = "", launchOf = "" }): Promise<void> {
    if (await mayPass(failure, launchOf !== "")) throw failure;
    const explained = explain(member, failure);
    if (isId(launchOf)) await reports.release(launchOf, explained.message);
    await reply(callId, refusalIn(member, explained));
  }

  return {
    reply,
    refuse,
    async perform(call: FleetCall, message: Envelope): Promise<void> {
      const { callId, request } = call;
      if (request.case === "pull") return answerPull(request.value);
      const isLaunch = request.case === "startSession" && !request.value.validateOnly;
      const launchOf = isLaunch ? request.value.launch?.sessionId : undefined;
      // Also on a first delivery: a consumer that has expired and been made again counts anew.
      if (isId(callId) && (await board.replies.get(callId)).value) return;
      await respond(call, message).then(
        (response) => reply(callId, response),
        (failure: unknown) => refuse(failure, { callId, launchOf }),
      );
    },
  };
}
