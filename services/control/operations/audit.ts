// The log's record of who changed what. The sockets, the fleet and retention all write it here.
import type { Logger } from "pino";
import { OperatorService, type SendIntentRequest } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Accounts } from "../accounts/accounts.js";
import { outcomeOfIntent } from "../session/queries.js";
import type { Sessions } from "../store/sessions.js";
import { type ChangeLine, changeLines, type RequestOf, type Verb } from "./change-lines.js";
import { resultOf } from "./failures.js";

export interface AuditOptions {
  log: Logger;
  accounts: Pick<Accounts, "ownerOfKeyIn">;
  sessions: Pick<Sessions, "find">;
}

export interface Change<V extends Verb> {
  verb: V;
  /** `uid:N`, `tls:NAME`, `fleet:NAME` or `retention`. */
  actor: string;
  request: RequestOf<V>;
}

/** The service is at fault for these, and the caller for the rest. */
const faults: ReadonlySet<string> = new Set(["INTERNAL", "DATA_LOSS", "STORAGE_FAILED"]);

/** Makes a change, and logs who asked for it and how it went. */
export async function audited<V extends Verb, Response>(
  options: AuditOptions,
  change: Change<V>,
  work: () => Promise<Response> | Response,
): Promise<Response> {
  const isRepeat =
    change.verb === "sendIntent" && (await isStored(options, change.request as SendIntentRequest));
  try {
    const response = await work();
    if (!isRepeat) logChange(options, change, { response: response ?? {} });
    return response;
  } catch (failure) {
    logChange(options, change, { failure });
    throw failure;
  }
}

/** A failure's message stays out of the line, since it may quote the request. */
export function logChange<V extends Verb>(
  { log, accounts }: AuditOptions,
  { verb, actor, request }: Change<V>,
  outcome: { response: unknown } | { failure: unknown },
): void {
  const describe = changeLines[verb] ?? ((): ChangeLine => ({ done: "changed something" }));
  const described = describe(request, "response" in outcome ? outcome.response : undefined);
  if (described === undefined) return;
  const { done, declined = "OK", ...about } = described;
  const result = "failure" in outcome ? resultOf(outcome.failure) : declined;
  const fields = Object.entries({ actor, method: OperatorService.method[verb].name, ...about, result });
  const holdsKey = (value: unknown): boolean =>
    typeof value === "string" && accounts.ownerOfKeyIn(value) !== undefined;
  const line = Object.fromEntries(
    fields.map(([name, value]) => [name, holdsKey(value) ? "[redacted]" : value]),
  );
  if (result === "OK") log.info(line, done);
  else if (faults.has(result)) log.error(line, "a change failed");
  else log.warn(line, "a change was refused");
}

/** A client looks for an intent's outcome by sending it again, which changes nothing. */
async function isStored(
  { sessions }: AuditOptions,
  { sessionId, intent }: SendIntentRequest,
): Promise<boolean> {
  if (!intent?.id) return false;
  const found = await sessions.find(sessionId).catch(() => undefined);
  return found !== undefined && outcomeOfIntent(found.state, intent.id) !== undefined;
}
