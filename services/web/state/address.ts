// The page's address, which says what is on the screen.
import { createStore, useStore } from "./store.js";

const address = createStore(location.pathname + location.search);
const readAddress = (): void => address.set(location.pathname + location.search);
addEventListener("popstate", readAddress);

export function navigate(to: string, { replace = false } = {}): void {
  if (replace || to === address.get()) history.replaceState(null, "", to);
  else history.pushState(null, "", to);
  readAddress();
}

export function useAddress(): URL {
  return new URL(location.origin + useStore(address));
}

/** Changes parts of the query, and adds no step to the history. An empty value removes its part. */
export function setQuery(parts: Record<string, string>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(parts)) {
    if (value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  navigate(url.pathname + url.search, { replace: true });
}

export const runPath = (sessionId: string): string => `/runs/${sessionId}`;

export const changesPath = (sessionId: string): string => `${runPath(sessionId)}/changes`;
