import type { HandlerContext, ServiceImpl } from "@connectrpc/connect";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { type AuditOptions, audited, logChange } from "../operations/audit.js";
import { isChange, type RequestOf, type Verb } from "../operations/change-lines.js";
import { callerKey } from "./caller.js";

type Verbs = ServiceImpl<typeof OperatorService>;
type Handler<Result> = (request: RequestOf<Verb>, context: HandlerContext) => Result;

export function operatorOf(context: HandlerContext): { actor: string; owner: boolean } {
  const caller = context.values.get(callerKey);
  if (caller.role !== "operator") throw refusal("NOT_OPERATOR", "only an operator may call this");
  return caller;
}

/** Logs each call of a changing verb with its actor. It goes by the service's descriptor, so none is left out. */
export function withAudit(options: AuditOptions, verbs: Verbs): Verbs {
  function unary(verb: Verb): Handler<Promise<unknown>> {
    const handler = verbs[verb] as Handler<unknown>;
    return (request, context) =>
      audited(options, { verb, actor: operatorOf(context).actor, request }, () => handler(request, context));
  }

  function streaming(verb: Verb): Handler<AsyncIterable<unknown>> {
    const handler = verbs[verb] as Handler<AsyncIterable<unknown>>;
    return async function* (request, context) {
      const change = { verb, actor: operatorOf(context).actor, request };
      try {
        yield* handler(request, context);
        logChange(options, change, { response: {} });
      } catch (failure) {
        if (!context.signal.aborted) logChange(options, change, { failure });
        throw failure;
      }
    };
  }

  const wrapped = OperatorService.methods.filter(isChange).map(({ localName, methodKind }) => {
    const wrap = methodKind === "unary" ? unary : streaming;
    return [localName, wrap(localName as Verb)];
  });
  return { ...verbs, ...Object.fromEntries(wrapped) };
}
