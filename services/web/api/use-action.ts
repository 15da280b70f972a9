import { useRef, useState } from "react";
import { noteFailure } from "./connection.js";

export interface Action {
  /** Does nothing while an earlier run is under way, so a double click acts once. */
  run(work: () => Promise<unknown>): Promise<void>;
  isBusy: boolean;
  error?: unknown;
}

/** The state of what a button does. */
export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const isRunning = useRef(false);

  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      noteFailure(error);
      setState({ isBusy: false, error });
    } finally {
      isRunning.current = false;
    }
  }

  return { ...state, run };
}
