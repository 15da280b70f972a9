// A browser opens six connections to an address, for all of its tabs together. If streams took them all,
// no call would get through. So a hidden tab holds none, and the visible ones share a few.
import { limits } from "../../shared/base/limits.js";

/** Runs `use` with whether it may hold a stream open. If not, it reads what there is and returns. */
export async function withStreamSlot(use: (hasSlot: boolean) => Promise<void>): Promise<void> {
  for (let slot = 0; slot < limits.consoleStreams && navigator.locks; slot++) {
    const wasFree = await navigator.locks.request(`stream-${slot}`, { ifAvailable: true }, async (lock) => {
      if (lock) await use(true);
      return lock !== null;
    });
    if (wasFree) return;
  }
  await use(false);
}

/** Starts `work` whenever the tab shows, and aborts it when the tab is hidden or `signal` aborts. */
export function whileVisible(signal: AbortSignal, work: (signal: AbortSignal) => void): void {
  let stretch = new AbortController();
  function begin(): void {
    stretch.abort();
    stretch = new AbortController();
    if (!document.hidden) work(AbortSignal.any([signal, stretch.signal]));
  }
  document.addEventListener("visibilitychange", begin, { signal });
  begin();
}
