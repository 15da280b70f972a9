import { saveFailed } from "./saved.js";
import { createStore, type Store } from "./store.js";

export interface SavedList<T> {
  entries: Store<T[]>;
  put(entry: T): void;
  remove(id: string): void;
}

/** A list that outlives its tab, oldest first. Each entry has its own key, so no tab overwrites another's. */
export function savedList<T extends { id: string; createdAtMs: number }>(name: string): SavedList<T> {
  const prefix = `jaah.${name}.`;
  const byId = new Map<string, T>();
  const entries = createStore<T[]>([]);
  const publish = (): void => entries.set([...byId.values()].sort((a, b) => a.createdAtMs - b.createdAtMs));

  function read(key: string | null): void {
    if (!key?.startsWith(prefix)) return;
    const json = localStorage.getItem(key);
    if (json === null) byId.delete(key.slice(prefix.length));
    else byId.set(key.slice(prefix.length), JSON.parse(json));
    publish();
  }

  for (const key of Object.keys(localStorage)) read(key);
  addEventListener("storage", ({ key }) => read(key));

  return {
    entries,
    put(entry) {
      byId.set(entry.id, entry);
      try {
        localStorage.setItem(prefix + entry.id, JSON.stringify(entry));
      } catch {
        saveFailed.set(true);
      }
      publish();
    },
    remove(id) {
      byId.delete(id);
      localStorage.removeItem(prefix + id);
      publish();
    },
  };
}
