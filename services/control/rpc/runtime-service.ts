import { create } from "@bufbuild/protobuf";
import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import type { Logger } from "pino";
import { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { RequestType } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { ExitReportSchema, type RuntimeService } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { idForm, isId, requestIdOf } from "../../shared/base/ids.js";
import { agreedLevel } from "../../shared/base/protocol-level.js";
import { type AttachmentOptions, attachmentOf } from "../operations/attachment.js";
import { watchControl } from "../operations/intents.js";
import { oldHostProblem } from "../operations/old-host.js";
import { watchResolution } from "../operations/requests.js";
import type { Prices } from "../prices/prices.js";
import { accountForKey } from "../session/attempts.js";
import { budgetCostOf } from "../session/budget.js";
import { tracesOf } from "../session/key-traces.js";
import { isHeld } from "../session/queries.js";
import { settlementOf } from "../session/settle.js";
import type { Sessions } from "../store/sessions.js";
import { callerKey } from "./caller.js";
import { signalOf } from "./edge.js";
import { type OwnAttempt, ownAttemptOf } from "./own-attempt.js";
import { refuseForeignSession } from "./roles.js";

export interface RuntimeServiceOptions extends AttachmentOptions {
  sessions: Sessions;
  prices: Prices;
  log: Logger;
}

export function runtimeService(options: RuntimeServiceOptions): ServiceImpl<typeof RuntimeService> {
  const { sessions, accounts, prices, log } = options;

  function asHost(request: unknown, context: HandlerContext): OwnAttempt {
    refuseForeignSession(context.values.get(callerKey), request);
    return ownAttemptOf(sessions, context);
  }

  return {
    async hostAttach(request, context) {
      const own = asHost(request, context);
      const caller = context.values.get(callerKey);
      const secretSha256 = caller.role === "host" ? caller.secretSha256 : undefined;
      if (secretSha256) await own.execute({ is: "raiseFence", secretSha256 });
      // A spare host calls while its attempt's start is still being stored, which holds the session's lock.
      await sessions.change(own.host.sessionId, () => {});
      const { state, attempt } = await own.read();
      own.host.attached = true;
      const protocolLevel = agreedLevel(request.protocolLevel);
      log.debug(
        { session_id: state.sessionId, host_version: request.hostVersion, protocol_level: protocolLevel },
        "host attached",
      );
      const { launch } = await sessions.texts.created(state);
      const message =
        launch && oldHostProblem({ level: protocolLevel, version: request.hostVersion }, launch);
      if (message) {
        await own.execute({
          is: "reportExit",
          report: create(ExitReportSchema, { cause: Cause.LAUNCH_ERROR, message }),
        });
        throw refusal("LAUNCH_INVALID", message);
      }
      return { ...(await attachmentOf(options, state, attempt)), protocolLevel };
    },

    async eventsAppend(request, context) {
      const own = asHost(request, context);
      const events = prices.priced((await own.read()).state, request.events);
      const state = await own.execute({ is: "appendBatch", batch: { batchId: request.batchId, events } });
      const { attempt } = state;
      return {
        budgetCostUsd: budgetCostOf(state),
        unpricedModel: attempt?.cost?.unpricedModel,
        firstSeq: BigInt(attempt?.batch?.firstSeq ?? 0),
        lastSeq: BigInt(attempt?.batch?.lastSeq ?? 0),
      };
    },

    async *controlWait(request, context) {
      await asHost(request, context).read();
      yield* watchControl(sessions, request, signalOf(context));
    },

    async controlAck(request, context) {
      await asHost(request, context).execute({ is: "ackIntent", ack: request.ack });
      return {};
    },

    async requestOpen(call, context) {
      const own = asHost(call, context);
      const { sessionId, request } = call;
      if (request?.type !== RequestType.USER_INPUT || !isHeld(request) || !isId(request.id)) {
        const wanted = `the type user_input, the origin elicitation, permission or network, and an id that matches ${idForm}`;
        throw refusal("INVALID_REQUEST", `request: it needs ${wanted}`);
      }
      await own.execute({ is: "openRequest", request });
      return { requestId: requestIdOf(sessionId, request.id) };
    },

    async *requestWait(request, context) {
      await asHost(request, context).read();
      yield* watchResolution(sessions, request.requestId, signalOf(context));
    },

    async requestCancel(request, context) {
      await asHost(request, context).execute({ is: "withdrawRequest", requestId: request.requestId });
      return {};
    },

    /** A key command may be slow, so it runs between a check and the command that checks again. */
    async accountKey(request, context) {
      const own = asHost(request, context);
      const { state, attempt } = await own.read();
      const account = accounts.get(attempt.start.accountSlug ?? "");
      const key = await accounts.keyOf(accountForKey(state, account));
      await own.execute({ is: "spendKey", account, traces: tracesOf(key) });
      return { key };
    },

    async turnSettle(request, context) {
      const own = asHost(request, context);
      if (request.checked) await own.execute({ is: "reportChecks", report: request.checked });
      const state = await own.execute({ is: "settleTurn", host: request });
      return settlementOf(state, request);
    },

    async attemptEnd(request, context) {
      await asHost(request, context).execute({ is: "reportExit", report: request.report });
      return {};
    },
  };
}
