import { createStore, useStore } from "../state/store.js";

/** The width at which the stylesheets change to one column. */
const query = matchMedia("(max-width: 760px)");
const isNarrow = createStore(query.matches);
query.addEventListener("change", () => isNarrow.set(query.matches));

export function useNarrow(): boolean {
  return useStore(isNarrow);
}
