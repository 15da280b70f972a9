import { saved } from "../state/saved.js";

/** Empty to follow the system. */
const theme = saved("theme", "");

export function applyTheme(): void {
  const apply = (): void => document.documentElement.style.setProperty("color-scheme", theme.get());
  theme.subscribe(apply);
  apply();
}

/** To the one that the system does not have, and back to following it. */
export function toggleTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.set(theme.get() === other ? "" : other);
}
