import { visibleLine } from "../base/visible-text.js";

/** An agent's path to show: relative if it lies in the run's folder. */
export function shortPath(path: string, cwd: string): string {
  return visibleLine(path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path);
}
