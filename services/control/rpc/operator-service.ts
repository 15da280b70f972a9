import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import type {
  GetStatusResponseSchema,
  OperatorService,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { listedSession } from "../operations/describe.js";
import { sendIntent } from "../operations/intents.js";
import { type Pruned, type PruneOptions, type PruneRequest, pruneSessions } from "../operations/prune.js";
import { pruneWithProgress } from "../operations/prune-progress.js";
import { submitAnswer } from "../operations/requests.js";
import { resumeSession } from "../operations/resume.js";
import { type StartOptions, startSession } from "../operations/start.js";
import { settleTaskAsOperator } from "../operations/tasks.js";
import { operatorOf, withAudit } from "./audited-verbs.js";
import { signalOf } from "./edge.js";
import { operatorReads, type ReadOptions } from "./operator-reads.js";
import { resultVerbs } from "./result-verbs.js";
import { withTraceHeaders } from "./trace-headers.js";

export interface OperatorServiceOptions extends StartOptions, PruneOptions, ReadOptions {
  status(): MessageInitShape<typeof GetStatusResponseSchema>;
}

export function operatorService(options: OperatorServiceOptions): ServiceImpl<typeof OperatorService> {
  const plain = plainVerbs(options);
  const verbs = withAudit(options, plain);
  return {
    ...verbs,
    /** The log has an intent as soon as it is stored. The wait is a repeat of it, and may be cut off. */
    async sendIntent(request, context) {
      const intent = request.intent && { ...request.intent, id: request.intent.id || newId() };
      const stored = await verbs.sendIntent({ ...request, intent, wait: false }, context);
      return request.wait ? plain.sendIntent({ ...request, intent }, context) : stored;
    },
  };
}

function plainVerbs(options: OperatorServiceOptions): ServiceImpl<typeof OperatorService> {
  const { sessions, accounts, runUser, status } = options;

  return {
    ...operatorReads(options),
    ...resultVerbs(options),
    getStatus: status,

    async startSession(request, context) {
      const { sessionId, created } = await startSession(
        options,
        withTraceHeaders(request, context),
        operatorOf(context).actor,
      );
      if (request.validateOnly) return {};
      return { session: await listedSession(sessions, sessionId), created };
    },

    async resumeSession(request, context) {
      const afterSeq = await resumeSession(options, withTraceHeaders(request, context));
      return { session: await listedSession(sessions, request.sessionId), afterSeq };
    },

    sendIntent: (request, context) =>
      sendIntent(options, request, operatorOf(context).actor, signalOf(context)),

    async answerRequest(request, context) {
      return { request: await submitAnswer(options, request, operatorOf(context).actor) };
    },

    async settleTask(request) {
      await settleTaskAsOperator(options, request);
      return { session: await listedSession(sessions, request.sessionId) };
    },

    async putAccount({ account, key }, context) {
      if (account === undefined) throw refusal("INVALID_REQUEST", "account: is required");
      // The service runs a key command as itself, which in the system deployment is root.
      if (account.keyCommand && runUser.name !== undefined && !operatorOf(context).owner) {
        throw refusal("NOT_OPERATOR", "only root may add an account with a key command");
      }
      return { account: await accounts.put(account, key) };
    },

    async deleteAccount({ slug }) {
      await accounts.remove(slug);
      return {};
    },

    async pruneSessions(request, context) {
      const results: Pruned[] = [];
      // Unlike the stream, this goes on when its caller leaves.
      const patience = { signal: new AbortController().signal, timeoutMs: context.timeoutMs() };
      await pruneSessions(options, checkedPruneRequest(request, context), patience, {
        onResult: (result) => results.push(result),
      });
      return { sessions: results };
    },

    async *streamPruneSessions(request, context) {
      yield* pruneWithProgress(options, checkedPruneRequest(request, context), signalOf(context));
    },
  };
}

function checkedPruneRequest(
  { olderThan, dryRun }: { olderThan?: Duration; dryRun: boolean },
  context: HandlerContext,
): PruneRequest & { actor: string } {
  const olderThanMs = olderThan ? durationMs(olderThan) : limits.pruneAfterMs;
  if (olderThanMs < 0) throw refusal("INVALID_REQUEST", "older_than: must not be negative");
  return { olderThanMs, dryRun, actor: operatorOf(context).actor };
}
