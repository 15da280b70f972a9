import { createStore } from "./store.js";

const shownMs = 5000;

/** A few words that confirm what was just done. */
export const toast = createStore("");

let timer: ReturnType<typeof setTimeout> | undefined;

export function showToast(text: string): void {
  toast.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => toast.set(""), shownMs);
}
