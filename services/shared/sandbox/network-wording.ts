// What a `network` event means, for the people who read a run.
import { type Network, NetworkDecision } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { allowHostFlag, authorityOf } from "./destination.js";

export type AllowedReason = "listed" | "once" | "session";

export type DeniedReason = keyof typeof deniedWords;

const deniedWords = {
  not_allowed: "it is not among the allowed hosts",
  declined: "a person said no",
  unanswered: "nobody answered the question about it",
  too_many_questions: "too many destinations have been asked about",
  private_address: "it leads to a loopback, private or other special address, which is not listed",
  link_local: "it leads to a link-local or metadata address, which is not listed",
  bad_request: "it is no valid request to an HTTP proxy",
};

const allowedWords = new Map([
  ["once", ", allowed once"],
  ["session", ", allowed for this session"],
]);

export type Refusal = Pick<Network, "host" | "port" | "reason" | "address">;

export function whyDenied(reason: string): string {
  return Object.hasOwn(deniedWords, reason) ? deniedWords[reason as DeniedReason] : reason;
}

/** None is offered for a link-local address: a cloud's credentials lie there, and an agent could bait its user. */
export function flagToAllow({ host, port, reason, address }: Refusal): string | undefined {
  if (reason === "link_local" || reason === "bad_request") return undefined;
  return allowHostFlag({ host: address ?? host, port });
}

export function networkSentence(event: Network): string {
  const subject = event.host === "" ? "a request" : authorityOf(event);
  if (event.decision === NetworkDecision.ALLOWED)
    return `Network: ${subject}${allowedWords.get(event.reason) ?? ""}`;
  const flag = flagToAllow(event);
  return `Network: refused ${subject}, as ${whyDenied(event.reason)}${flag ? ` (${flag})` : ""}`;
}
