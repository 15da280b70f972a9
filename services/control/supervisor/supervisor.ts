import { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type CancelTimer, within } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { statOf } from "../../shared/linux/proc.js";
import { liveAttempt, phaseOf } from "../session/queries.js";
import { isSaveDue } from "../session/saved-result.js";
import type { State } from "../session/state.js";
import { createAges } from "./ages.js";
import { type BeginOptions, startHost } from "./begin.js";
import { dueCommand, hasWaitedLongEnough } from "./due-commands.js";
import { type EndOptions, sweepAndEnd } from "./end.js";
import { createHostWatch } from "./host-watch.js";
import type { Hosts } from "./hosts.js";
import { type LossWatchOptions, watchForLoss } from "./loss-watch.js";
import { saveAndRecord } from "./save.js";
import { type SlotFacts, sessionsToRelease, sessionsToStart } from "./slots.js";

export interface Supervisor {
  stop(): void;
}

export interface SupervisorOptions extends BeginOptions, EndOptions {
  maxRuns: number;
  onStateLost: LossWatchOptions["onStateLost"];
}

type Step = () => Promise<unknown>;

/**
 * Compares what is stored with the real processes and the time, and does what is due. It keeps no state
 * that matters, so start-up needs no code of its own: the first round finds what a crash left undone.
 */
export async function startSupervisor(options: SupervisorOptions): Promise<Supervisor> {
  const { sessions, hosts, launchers, clock, log, maxRuns } = options;
  const { states, counts } = sessions.queue;
  const ages = createAges(clock);
  const startedMs = clock.monotonicMs();
  const watch = createHostWatch({ clock, ages, hosts, launchers, sessions, onGone: review });
  const working = new Map<string, Promise<void>>();
  /** Sessions that have been given a slot, and have no attempt in it yet. */
  const starting = new Set<string>();
  /** Sessions whose last step failed. They wait for the next tick, so a full disk causes no spin. */
  const failed = new Set<string>();
  let cancelTick: CancelTimer | undefined;
  let stopped = false;

  function dueStep(state: State): Step | undefined {
    const id = state.sessionId;
    const attempt = liveAttempt(state);
    if (attempt && watch.isOver(id, attempt)) return () => sweepAndEnd(options, id, attempt);
    const command = dueCommand(state, ages);
    if (command) return () => sessions.execute(id, command);
    if (isSaveDue(state)) return () => saveAndRecord(options, id);
    if (attempt) return undefined;
    if (watch.hasLeft(id)) {
      const message = "its host left while it was queued";
      return () => sessions.execute(id, { is: "skipAttempt", cause: Cause.CLOSED, message });
    }
    if (!starting.has(id)) return undefined;
    return () =>
      sessions.change(id, (session) =>
        startHost(options, session, (code, signal) => watch.exited(id, code, signal)),
      );
  }

  function review(id: string): void {
    const state = states.get(id);
    if (state === undefined || liveAttempt(state) || phaseOf(state) === "released") starting.delete(id);
    if (stopped || state === undefined) return;
    ages.observe(state);
    if (working.has(id) || failed.has(id)) return;
    watch.register(state);
    const step = dueStep(state);
    if (step) working.set(id, perform(id, step));
  }

  async function perform(id: string, step: Step): Promise<void> {
    try {
      await step();
    } catch (error) {
      failed.add(id);
      log.warn({ session_id: id, cause: messageOf(error) }, "a step failed and will be tried again");
    }
    working.delete(id);
    review(id);
    fillSlots();
  }

  function slotFacts(): SlotFacts {
    return { states, starting, maxRuns, nowMs: clock.now() };
  }

  function fillSlots(): void {
    if (counts.live + starting.size >= maxRuns || counts.queued + counts.parked === 0) return;
    for (const { sessionId } of sessionsToStart(slotFacts())) {
      starting.add(sessionId);
      review(sessionId);
    }
  }

  function releaseSlots(): void {
    const upMs = clock.monotonicMs() - startedMs;
    const overdue = [...states.values()].filter((state) => hasWaitedLongEnough(state, ages, upMs));
    if (overdue.length === 0) return;
    for (const { sessionId: id, waitingSince } of sessionsToRelease(slotFacts(), overdue)) {
      if (working.has(id)) continue;
      working.set(
        id,
        perform(id, () => sessions.execute(id, { is: "release", waitingSince })),
      );
    }
  }

  function tick(): void {
    cancelTick = undefined;
    failed.clear();
    watch.poll();
    for (const id of states.keys()) review(id);
    fillSlots();
    releaseSlots();
    keepTicking();
  }

  /** A damaged session can store nothing more, so its processes may not go on. */
  async function stopDamaged(state: State): Promise<void> {
    const host = hosts.bySession.get(state.sessionId) ?? hosts.storedFor(state);
    if (host) await launchers.of(host).kill(host, { search: true });
    hosts.bySession.delete(state.sessionId);
  }

  /** Resolves when these sessions have no step under way. */
  async function stepsDone(isAwaited: (id: string) => boolean): Promise<void> {
    const steps = (): Promise<void>[] => [...working].flatMap(([id, step]) => (isAwaited(id) ? [step] : []));
    while (steps().length > 0) await Promise.all(steps());
  }

  function keepTicking(): void {
    if (!stopped && states.size > 0) cancelTick ??= clock.after(limits.hostPollMs, tick);
  }

  for (const state of states.values()) watch.register(state);
  for (const { state } of sessions.damaged.values()) await stopDamaged(state);
  refuseRunningUnderAHost(hosts);

  const stopListening = sessions.changes.listen(undefined, (id) => {
    const damaged = sessions.damaged.get(id);
    if (damaged)
      working.set(
        id,
        perform(id, () => stopDamaged(damaged.state)),
      );
    review(id);
    const state = states.get(id);
    if (state && phaseOf(state) === "queued") fillSlots();
    keepTicking();
  });
  const damagedAreStopped = (): Promise<void> => stepsDone((id) => sessions.damaged.has(id));
  const stopLossWatch = watchForLoss({ ...options, damagedAreStopped });
  tick();
  // Callers are to find a recovered node. But git or a launcher may take minutes over one session, and all others would wait.
  await within(
    clock,
    limits.firstSavesMs,
    stepsDone(() => true),
  );
  await stepsDone((id) => !mayBeSlow(states.get(id)));

  return {
    stop(): void {
      stopped = true;
      cancelTick?.();
      stopListening();
      stopLossWatch();
    },
  };
}

function mayBeSlow(state: State | undefined): boolean {
  return state !== undefined && (state.settings.worktree !== undefined || hasGuest(state.settings));
}

/** An agent's own `jaah` command may start a service. It would die with that run, and every host under it too. */
function refuseRunningUnderAHost(hosts: Hosts): void {
  const self = statOf(process.pid);
  if (self && hosts.kinshipOf(self).role !== "outsider") {
    throw new Error("a process of a run may not start the service");
  }
}
