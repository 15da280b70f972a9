// What processes use, as /proc shows it. A process may go at any moment, and then counts as nothing.
import { writeFileSync } from "node:fs";
import { readControl } from "./cgroup.js";

/** USER_HZ is 100 wherever Node runs. */
const msPerTick = 10;

/** In bytes. `unshared` leaves out mapped files, which a sum over processes would count many times. */
export function memoryOf(pid: number): { resident: number; unshared: number } {
  const status = readControl(`/proc/${pid}`, "status");
  const bytesOf = (key: string): number =>
    Number(new RegExp(`\\n${key}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) * 1024;
  return { resident: bytesOf("VmRSS"), unshared: bytesOf("RssAnon") + bytesOf("RssShmem") };
}

/** The CPU time of a process, and that of the descendants which it has collected. */
export function cpuMsOf(pid: number): { own: number; collected: number } {
  const stat = readControl(`/proc/${pid}`, "stat");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [user = 0, system = 0, childUser = 0, childSystem = 0] = fields.slice(11, 15).map(Number);
  return { own: (user + system) * msPerTick, collected: (childUser + childSystem) * msPerTick };
}

/** The thousandths of the available memory that the kernel adds to a process's own when it picks one to kill. */
export function oomScoreOf(pid: number): number {
  return Number(readControl(`/proc/${pid}`, "oom_score_adj"));
}

export function raiseOomScore(pid: number, score: number): void {
  try {
    if (oomScoreOf(pid) < score) writeFileSync(`/proc/${pid}/oom_score_adj`, String(score));
  } catch {
    // It has gone, or has closed itself to its user.
  }
}
