import { randomBytes, randomInt } from "node:crypto";
import type { Logger } from "pino";
import { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import type { Accounts } from "../accounts/accounts.js";
import { type RunUser, workDirOf } from "../run-user/run-user.js";
import { dueAttempt, isCloseRequested, phaseOf } from "../session/queries.js";
import { causeWithoutAgent } from "../session/release.js";
import { pickAccount } from "../session/spillover.js";
import { Damage } from "../store/line-file.js";
import type { OpenSession } from "../store/open-session.js";
import { adoptHost } from "./enclose.js";
import { type Host, type Hosts, processIdOf } from "./hosts.js";
import type { HostStart, Launchers } from "./launcher.js";

/** Markers lie far above any limit that a person would set. */
const markerRange = [2 ** 40, 2 ** 48] as const;

export interface BeginOptions {
  accounts: Accounts;
  hosts: Hosts;
  launchers: Launchers;
  runUser: RunUser;
  serviceCgroup?: string;
  log: Logger;
}

/**
 * Starts a session's next attempt. The host is spawned before it is recorded; if the service dies in
 * between, that host is refused at HostAttach and leaves without having spawned anything. A launcher waits for the record.
 */
export async function startHost(
  { accounts, hosts, launchers, runUser, serviceCgroup, log }: BeginOptions,
  session: OpenSession,
  onExit: HostStart["onExit"],
): Promise<void> {
  const { state } = session;
  // The session may have changed while this waited for its lock.
  const phase = phaseOf(state);
  if ((phase !== "queued" && phase !== "parked") || isCloseRequested(state) || causeWithoutAgent(state))
    return;
  const skip = (cause: Cause, message: string): Promise<void> =>
    session.execute({ is: "skipAttempt", cause, message });
  const { slug: accountSlug, mustWait } = pickAccount(state, accounts.limited());
  if (mustWait) return skip(Cause.USAGE_LIMIT, "every account of this session is limited");

  const { sessionId } = state;
  const attempt = dueAttempt(state);
  const given = attempt === 1 ? state.settings.host : undefined;
  const launcher = launchers.forSession(state);
  const marker = BigInt(randomInt(...markerRange));
  let host: Host;
  try {
    await runUser.makeFolder(workDirOf(hosts.stateDir, sessionId));
    const started = given
      ? adoptHost(serviceCgroup, state, processIdOf(given))
      : await launcher.start(state, { marker, onExit });
    host = { ...started, sessionId, attempt, marker, tree: [], attached: false, child: !given };
  } catch (error) {
    // The supervisor tries again. A program that has met a full disk gives only these words.
    if (error instanceof Damage || /no space left on device/i.test(messageOf(error))) throw error;
    return skip(Cause.LAUNCH_ERROR, `spawn: the host could not be started: ${messageOf(error)}`);
  }

  hosts.bySession.set(sessionId, host);
  try {
    const { process, cgroup, guest } = host;
    const start = {
      host: process,
      accountSlug,
      marker,
      cgroup,
      guest: guest && { ...guest, stop: [...guest.stop], attachMs: BigInt(guest.attachMs) },
      stateDir: hosts.stateDir,
      spoolKey: randomBytes(32),
    };
    await session.execute({ is: "beginAttempt", start });
  } catch (error) {
    if (!given) await launcher.kill(host, { search: false });
    hosts.bySession.delete(sessionId);
    throw error;
  }
  await launcher.find(host);
  log.info({ session_id: sessionId, attempt, host_pid: host.process.pid }, "attempt started");
}
