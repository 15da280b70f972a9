// Values that survive a reload: drafts, choices, and messages on their way.
import { createStore, type Store } from "./store.js";

/** Set once the browser has refused to save something, as when its storage is full. */
export const saveFailed = createStore(false);

const opened = new Map<string, Store<unknown>>();

type Scope = "browser" | "tab";

/** The same store for each call with a name. Its initial value takes no room in the storage. */
export function saved<T>(name: string, initial: T, scope: Scope = "browser"): Store<T> {
  if (!opened.has(name)) opened.set(name, open(`jaah.${name}`, initial, scope));
  return opened.get(name) as Store<T>;
}

function open<T>(key: string, initial: T, scope: Scope): Store<T> {
  const storage = (): Storage => (scope === "tab" ? sessionStorage : localStorage);

  function read(): T {
    try {
      const value = JSON.parse(storage().getItem(key) ?? "null") ?? initial;
      const fits = typeof value === typeof initial && Array.isArray(value) === Array.isArray(initial);
      return fits ? value : initial;
    } catch {
      return initial;
    }
  }

  const store = createStore(read());
  addEventListener("storage", (event) => {
    if (event.key === key) store.set(read());
  });

  function set(value: T): void {
    store.set(value);
    try {
      const json = JSON.stringify(value);
      if (json === JSON.stringify(initial)) storage().removeItem(key);
      else storage().setItem(key, json);
    } catch {
      saveFailed.set(true);
    }
  }

  return { ...store, set };
}
