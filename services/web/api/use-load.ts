import { useCallback, useEffect, useState } from "react";
import { repeat, retrying } from "./repeat.js";

/** With neither data nor an error, it is loading. */
export interface Loaded<T> {
  data?: T;
  error?: unknown;
  /** Loads it anew. What there is stays meanwhile. */
  reload(): void;
}

type Load<T> = (signal: AbortSignal) => Promise<T>;

/** What `load` gives, which must keep its identity between renders. It waits for a service that is away. */
export function useLoad<T>(load: Load<T>, everyMs?: number): Loaded<T> {
  const [result, setResult] = useState<{ of: Load<T>; data?: T; error?: unknown }>();
  const [reloads, setReloads] = useState(0);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a reload starts the effect again
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let rounds = 0;
    async function round(): Promise<void> {
      if (rounds++ > 0 && document.hidden) return;
      const data = await retrying(() => load(signal), signal);
      if (!signal.aborted) setResult({ of: load, data });
    }
    function onError(error: unknown): void {
      if (!signal.aborted) setResult({ of: load, error });
    }
    if (everyMs === undefined) round().catch(onError);
    else void repeat(round, { signal, everyMs, onError });
    return () => stop.abort();
  }, [load, everyMs, reloads]);

  const reload = useCallback(() => setReloads((count) => count + 1), []);
  return result?.of === load ? { data: result.data, error: result.error, reload } : { reload };
}
