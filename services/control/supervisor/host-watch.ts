import type { Clock } from "../../shared/base/clock.js";
import { formatDuration } from "../../shared/base/duration.js";
import { limits } from "../../shared/base/limits.js";
import { descendantsOf } from "../../shared/linux/proc.js";
import { signalProcess } from "../../shared/linux/sweep.js";
import { isCloseRequested, liveAttempt } from "../session/queries.js";
import type { Attempt, State } from "../session/state.js";
import type { StoredGuest } from "../session/state-attempt.js";
import type { Sessions } from "../store/sessions.js";
import type { Ages } from "./ages.js";
import { type Host, type Hosts, isRunning } from "./hosts.js";
import type { Launchers } from "./launcher.js";

/** How many hosts' trees are walked on each poll, in turn. The marker finds what this misses. */
const treesPerPoll = 4;

/** How often a host that has reported is looked at, if Node cannot tell of its exit. */
const leavingPollMs = 5;

/** Knows which hosts are there. */
export interface HostWatch {
  /** Makes a session's stored host known, so that its calls are recognised. */
  register(state: State): void;
  /** Whether an attempt's host has gone, or must be made to. */
  isOver(sessionId: string, attempt: Attempt): boolean;
  /** Whether a host that a caller launched has gone before its attempt began. */
  hasLeft(sessionId: string): boolean;
  /** Hears from Node that a spawned host has exited. */
  exited(sessionId: string, code: number | null, signal: string | null): void;
  poll(): void;
}

export interface HostWatchOptions {
  clock: Clock;
  ages: Ages;
  hosts: Hosts;
  launchers: Launchers;
  sessions: Pick<Sessions, "queue" | "health">;
  onGone(sessionId: string): void;
}

export function createHostWatch({
  clock,
  ages,
  hosts,
  launchers,
  sessions,
  onGone,
}: HostWatchOptions): HostWatch {
  const gone = new WeakSet<Host>();
  /** Hosts that have reported, and whose exit is awaited. */
  const leaving = new WeakSet<Host>();
  /** Hosts that should be closing, with the time since when. */
  const overdue = new WeakMap<Host, number>();
  /** Guests to whose sockets nothing is connected, with the time since when. */
  const silent = new WeakMap<Host, number>();
  const startedMs = clock.monotonicMs();
  let nextTree = 0;

  function giveUp(host: Host, why: string): void {
    if (isRunning(host.process)) host.givenUp ??= why;
    gone.add(host);
  }

  function awaitExit(host: Host, deadlineMs: number): void {
    if (hosts.bySession.get(host.sessionId) !== host) return;
    if (clock.monotonicMs() > deadlineMs || !isRunning(host.process)) {
      gone.add(host);
      onGone(host.sessionId);
    } else {
      clock.after(host.child ? limits.hostPollMs : leavingPollMs, () => awaitExit(host, deadlineMs));
    }
  }

  function shouldBeClosing(state: State): boolean {
    const attempt = liveAttempt(state);
    const { timeoutMs = Number.POSITIVE_INFINITY } = state.settings;
    if (attempt === undefined) return false;
    return isCloseRequested(state) || attempt.isReleasing === true || ages.of(attempt.start) > timeoutMs;
  }

  /** A host that is stopped, as by Ctrl-Z in its pane, is woken to close. One that hangs is given up. */
  function enforceClose(host: Host): void {
    const state = sessions.queue.states.get(host.sessionId);
    // While writes fail, a host rightly waits with its events.
    if (!state || !shouldBeClosing(state) || sessions.health.storageError) {
      overdue.delete(host);
      return;
    }
    const sinceMs = overdue.get(host) ?? clock.monotonicMs();
    overdue.set(host, sinceMs);
    if (clock.monotonicMs() - sinceMs <= limits.hostCloseMs) signalProcess(host.process, "SIGCONT");
    else giveUp(host, `the host did not close within ${formatDuration(limits.hostCloseMs)}, and was killed`);
  }

  /** Until it has attached, a guest hears of no close and keeps no timeout. It could not attach while no service ran. */
  function awaitGuest(host: Host, { title, attachMs }: StoredGuest, start: Attempt["start"]): void {
    const state = sessions.queue.states.get(host.sessionId);
    if (state && isCloseRequested(state)) gone.add(host);
    const deadlineMs = Math.min(attachMs, state?.settings.timeoutMs ?? attachMs);
    if (Math.min(ages.of(start), clock.monotonicMs() - startedMs) > deadlineMs)
      giveUp(host, `no host attached within ${formatDuration(deadlineMs)}, and ${title} was killed`);
  }

  /** A launcher may outlive its host, or the relay that carried the host's calls. */
  function awaitConnection(host: Host, { title }: StoredGuest): void {
    const sinceMs = (host.isConnected?.() ? undefined : silent.get(host)) ?? clock.monotonicMs();
    silent.set(host, sinceMs);
    if (clock.monotonicMs() - sinceMs > limits.guestSilenceMs)
      giveUp(
        host,
        `its host had no connection for ${formatDuration(limits.guestSilenceMs)}, and ${title} was killed`,
      );
  }

  function rememberTree(host: Host): void {
    const tree = descendantsOf(host.process.pid);
    // A host that died during the walk has lost its children, and the earlier view is the better one.
    if (isRunning(host.process)) host.tree = tree;
  }

  return {
    register(state: State): void {
      const host = hosts.bySession.has(state.sessionId) ? undefined : hosts.storedFor(state);
      if (host === undefined) return;
      hosts.bySession.set(state.sessionId, host);
      if (isRunning(host.process)) void launchers.of(host).find(host);
      else gone.add(host);
    },
    isOver(sessionId: string, { start, report, fence }: Attempt): boolean {
      const host = hosts.bySession.get(sessionId);
      if (host === undefined || start.host === undefined) return true;
      if (report && !leaving.has(host)) {
        leaving.add(host);
        const deadlineMs = clock.monotonicMs() + limits.hostExitMs;
        clock.after(0, () => awaitExit(host, deadlineMs));
      }
      if (host.guest) {
        if (fence === undefined) awaitGuest(host, host.guest, start);
        else awaitConnection(host, host.guest);
      } else if (!host.attached && ages.of(start) > limits.hostAttachMs) {
        giveUp(host, `the host did not attach within ${formatDuration(limits.hostAttachMs)}, and was killed`);
      }
      return gone.has(host);
    },
    hasLeft(sessionId: string): boolean {
      const host = hosts.bySession.get(sessionId);
      return host !== undefined && gone.has(host);
    },
    exited(sessionId, code, signal): void {
      const host = hosts.bySession.get(sessionId);
      if (host && !isRunning(host.process)) {
        host.exit = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        gone.add(host);
      }
      onGone(sessionId);
    },
    poll(): void {
      const all = [...hosts.bySession.values()];
      for (const host of all) {
        if (!host.child && !isRunning(host.process)) gone.add(host);
        enforceClose(host);
      }
      for (let count = 0; count < Math.min(treesPerPoll, all.length); count++) {
        const host = all[nextTree++ % all.length];
        if (host && !gone.has(host)) rememberTree(host);
      }
    },
  };
}
