// What a session keeps of its sandbox's network. It comes from the events, so it outlasts a host that was killed.
import type { UserInputRequest } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Network, NetworkDecision } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { limits } from "../../shared/base/limits.js";
import { authorityOf } from "../../shared/sandbox/destination.js";
import { askedDestination, hostAnswerOf } from "../../shared/sandbox/host-question.js";
import { flagToAllow } from "../../shared/sandbox/network-wording.js";
import type { State } from "./state.js";
import { shortened } from "./stored-values.js";

export function withHostAnswer(state: State, request: UserInputRequest): State {
  const destination = askedDestination(request);
  if (destination === undefined || hostAnswerOf(request) !== "session") return state;
  return { ...state, allowedHosts: [...new Set([...(state.allowedHosts ?? []), authorityOf(destination)])] };
}

/** The latest word on a destination stands, so one that a person allowed in the end is not listed as refused. */
export function withNetwork(state: State, event: Network): State {
  const { port, decision } = event;
  const host = shortened(event.host);
  if (host === "") return state;
  const { first = [], more = 0 } = state.refusedHosts ?? {};
  const others = first.filter((refusal) => refusal.host !== host || refusal.port !== port);
  if (decision === NetworkDecision.ALLOWED) return { ...state, refusedHosts: { first: others, more } };
  if (others.length >= limits.networkRefusedHosts)
    return { ...state, refusedHosts: { first, more: more + 1 } };
  const refusal = {
    host,
    port,
    reason: shortened(event.reason),
    address: event.address && shortened(event.address),
  };
  return { ...state, refusedHosts: { first: [...others, refusal], more } };
}

export function refusedHostNotes({ refusedHosts }: State): string[] {
  const { first = [], more = 0 } = refusedHosts ?? {};
  if (first.length + more === 0) return [];
  const named = first.map((refusal) => {
    const remark =
      refusal.reason === "link_local" ? " (link-local)" : refusal.address && ` (at ${refusal.address})`;
    return `${authorityOf(refusal)}${remark ?? ""}`;
  });
  const rest = more > 0 ? [`${more} more in the network events`] : [];
  const flags = [...new Set(first.flatMap((refusal) => flagToAllow(refusal) ?? []))];
  const advice = flags.length > 0 ? `; to allow what you trust, resume or run with ${flags.join(" ")}` : "";
  return [`the sandbox refused ${[...named, ...rest].join(", ")}${advice}`];
}
