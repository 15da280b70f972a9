import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { type ContextKey, createContextKey } from "@connectrpc/connect";
import { RuntimeService } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { hostSecretHeader } from "../../shared/launch/guest.js";
import { peerCredentials, peerOwnsItsPid } from "../../shared/linux/libc.js";
import { credentialsOf, type ProcessRef, statOf } from "../../shared/linux/proc.js";
import type { Host, Hosts } from "../supervisor/hosts.js";
import type { Evidence, Launchers } from "../supervisor/launcher.js";

/** Who is calling, as the kernel, a certificate or an attempt's own socket says. Nothing in a request's message counts. */
export type Caller =
  /** `secretSha256`: of the secret that it has sent on its attempt's own socket. */
  | { role: "host" | "agent"; host: Host; secretSha256?: string }
  /** `owner`: it is the service's own user, so it gains nothing by having the service run a command. */
  | { role: "operator"; actor: string; owner: boolean }
  | { role: "stranger" };

export const callerKey: ContextKey<Caller> = createContextKey<Caller>({ role: "stranger" });

/** Made once for a connection, and asked again on each call: a process may have died or joined a run. */
export type Identify = (call: { url?: string; headers: IncomingHttpHeaders }) => Caller;

export interface Operators {
  uid: number;
  gid?: number;
}

/** The runs of a node. */
export interface Runs {
  kinshipOf: Hosts["kinshipOf"];
  launchers: Launchers;
}

/** The start time is read first and the pid confirmed after, so both belong to the process that connected. */
function peerOf(socket: Socket, pid: number): ProcessRef | undefined {
  const stat = pid === 0 ? undefined : statOf(pid);
  return stat && peerOwnsItsPid(socket) ? stat : undefined;
}

function callerOf({ launchers }: Runs, host: Host, evidence: Evidence): Caller {
  const role = launchers.of(host).roleOf(host, evidence);
  if (role === "stranger") return { role };
  return evidence.by === "channel" ? { role, host, secretSha256: evidence.secretSha256 } : { role, host };
}

export function identifyUnixPeer(socket: Socket, runs: Runs, operators: Operators): Identify {
  const { pid, uid, gid } = peerCredentials(socket);
  const peer = peerOf(socket, pid);

  function asOperator(gids: number[]): Caller {
    const owner = uid === operators.uid;
    const allowed = owner || (operators.gid !== undefined && gids.includes(operators.gid));
    return allowed ? { role: "operator", actor: `uid:${uid}`, owner } : { role: "stranger" };
  }

  return () => {
    // A peer outside the service's pid namespace has no pid here, and cannot descend from any host.
    if (pid === 0) return asOperator([gid]);
    const kinship = peer && runs.kinshipOf(peer);
    if (kinship?.role === "host" || kinship?.role === "agent")
      return callerOf(runs, kinship.host, { by: "ancestry", isRegistered: kinship.role === "host" });
    if (kinship?.role !== "outsider") return { role: "stranger" };
    return asOperator(uid === operators.uid ? [] : (credentialsOf(pid)?.gids ?? []));
  };
}

const attachPath = `/${RuntimeService.typeName}/${RuntimeService.method.hostAttach.name}`;

/** The agent of a run on the node has the same user, and could attach first. A peer that has gone may have been one. */
function mayBeOfAnotherRun(socket: Socket, runs: Runs, own: Host): boolean {
  const { pid } = peerCredentials(socket);
  if (pid === 0) return false;
  const peer = peerOf(socket, pid);
  const kinship = peer && runs.kinshipOf(peer);
  if (kinship === undefined || kinship.role === "gone") return true;
  return "host" in kinship && kinship.host !== own;
}

/** On an attempt's own socket every call may come through one relay, so each is judged by its secret. */
export function identifyGuestPeer(socket: Socket, runs: Runs, host: Host): Identify {
  if (mayBeOfAnotherRun(socket, runs, host)) return () => ({ role: "stranger" });
  return ({ url, headers }) => {
    const secret = String(headers[hostSecretHeader] ?? "");
    const secretSha256 = /^[!-~]{32,256}$/.test(secret)
      ? createHash("sha256").update(secret).digest("hex")
      : undefined;
    return callerOf(runs, host, { by: "channel", secretSha256, isAttach: url === attachPath });
  };
}

export function identifyTlsPeer(socket: TLSSocket): Identify {
  const name = socket.getPeerCertificate().subject?.CN ?? "";
  const caller: Caller = socket.authorized
    ? { role: "operator", actor: `tls:${name}`, owner: false }
    : { role: "stranger" };
  return () => caller;
}
