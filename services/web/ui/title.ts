import { useEffect } from "react";
import { createStore } from "../state/store.js";

/** What the tab is called, apart from the count of open requests. */
export const screenTitle = createStore("");

export function useTitle(title: string): void {
  useEffect(() => screenTitle.set(title), [title]);
}
