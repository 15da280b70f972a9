/** Stops a timer. Calling it late or twice is harmless. */
export type CancelTimer = () => void;

/** Time, injected so that a test can drive it. */
export interface Clock {
  /** Milliseconds since the epoch, for stamps and calendar times. It can step backwards. */
  now(): number;
  /** Milliseconds from some point in this process's life, for deadlines and ages. It never steps. */
  monotonicMs(): number;
  after(delayMs: number, callback: () => void): CancelTimer;
}

/** Node fires a longer timer at once. */
const longestTimerMs = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: (): number => Date.now(),
  monotonicMs: (): number => performance.now(),
  after(delayMs: number, callback: () => void): CancelTimer {
    let timer: ReturnType<typeof setTimeout>;
    const arm = (leftMs: number): void => {
      timer =
        leftMs > longestTimerMs
          ? setTimeout(() => arm(leftMs - longestTimerMs), longestTimerMs)
          : setTimeout(callback, Math.max(0, leftMs));
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after the delay, or as soon as the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const cancel = clock.after(delayMs, wake);
    signal?.addEventListener("abort", wake);
  });
}

export const timedOut: unique symbol = Symbol("timed out");

/** The work's result, or `timedOut` if it takes longer. The work itself goes on. */
export function within<T>(clock: Clock, deadlineMs: number, work: Promise<T>): Promise<T | typeof timedOut> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(deadlineMs, () => resolve(timedOut));
    work.then(resolve, reject).finally(cancel);
  });
}
