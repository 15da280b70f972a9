import { readdirSync, readFileSync } from "node:fs";

/** A process as /proc shows it. Within one boot, pid and start ticks name it for good. */
export interface ProcessStat {
  pid: number;
  comm: string;
  parentPid: number;
  /** The kernel's session, as `setsid` starts one. */
  sessionId: number;
  startTicks: bigint;
  /** It has exited, and waits to be collected. */
  zombie: boolean;
}

export type ProcessRef = Pick<ProcessStat, "pid" | "startTicks">;

export function isSameProcess(a: ProcessRef, b: ProcessRef): boolean {
  return a.pid === b.pid && a.startTicks === b.startTicks;
}

/** Undefined if the process has gone. Any other failure, such as a lack of descriptors, is thrown. */
function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Under hidepid, other users' processes are as good as absent.
    if (code === "ENOENT" || code === "ESRCH" || code === "EACCES" || code === "EPERM") return undefined;
    throw error;
  }
}

function readEntry(pid: number, name: string): string | undefined {
  return ifPresent(() => readFileSync(`/proc/${pid}/${name}`, "utf8"));
}

let bootIdCache: string | undefined;

export function bootId(): string {
  bootIdCache ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  return bootIdCache;
}

export function statOf(pid: number): ProcessStat | undefined {
  const text = readEntry(pid, "stat");
  if (!text) return undefined;
  // The name may hold brackets and spaces, so the fields start after the last bracket.
  const nameEnd = text.lastIndexOf(")");
  const fields = text.slice(nameEnd + 2).split(" ");
  return {
    pid,
    comm: text.slice(text.indexOf("(") + 1, nameEnd),
    parentPid: Number(fields[1]),
    sessionId: Number(fields[3]),
    startTicks: BigInt(fields[19] ?? 0),
    // A leader that has exited shows as a zombie while its other threads still run.
    zombie: (fields[0] === "Z" || fields[0] === "X") && Number(fields[17]) <= 1,
  };
}

export function isAlive({ pid, startTicks }: ProcessRef): boolean {
  const stat = statOf(pid);
  return stat !== undefined && !stat.zombie && stat.startTicks === startTicks;
}

/** A process's effective user and all of its groups. */
export function credentialsOf(pid: number): { uid: number; gids: number[] } | undefined {
  const status = readEntry(pid, "status");
  if (!status) return undefined;
  // The process's name comes first. Only a line feed is escaped in it, and `^` would match after a return too.
  const numbers = (key: string): number[] =>
    new RegExp(`\\n${key}:(.*)`).exec(status)?.[1]?.match(/\d+/g)?.map(Number) ?? [];
  return { uid: numbers("Uid")[1] ?? -1, gids: [numbers("Gid")[1] ?? -1, ...numbers("Groups")] };
}

/** What `setMarker` left in a process. */
export function markerOf(pid: number): bigint | undefined {
  const soft = /^Max file locks +(\d+)/m.exec(readEntry(pid, "limits") ?? "")?.[1];
  return soft === undefined ? undefined : BigInt(soft);
}

export function threadsOf(pid: number): string[] {
  return ifPresent(() => readdirSync(`/proc/${pid}/task`)) ?? [];
}

function listedChildren(pid: number): number[] {
  return threadsOf(pid).flatMap(
    (thread) => readEntry(pid, `task/${thread}/children`)?.match(/\d+/g)?.map(Number) ?? [],
  );
}

let hasChildrenFiles: boolean | undefined;

/** A kernel without CONFIG_PROC_CHILDREN lists no children. There it reads every process's parent, once. */
function childFinder(): (pid: number) => number[] {
  hasChildrenFiles ??= readEntry(process.pid, `task/${process.pid}/children`) !== undefined;
  if (hasChildrenFiles) return listedChildren;
  const byParent = new Map<number, number[]>();
  for (const { pid, parentPid } of allPids().flatMap((each) => statOf(each) ?? [])) {
    const siblings = byParent.get(parentPid) ?? [];
    siblings.push(pid);
    byParent.set(parentPid, siblings);
  }
  return (pid) => byParent.get(pid) ?? [];
}

export function childPids(pid: number): number[] {
  return childFinder()(pid);
}

/** Every process under one or several, parents first, zombies included. */
export function descendantsOf(roots: number | number[]): ProcessStat[] {
  const childrenOf = childFinder();
  const found = new Map<number, ProcessStat>();
  const parents = new Set([roots].flat());
  for (const parent of parents) {
    for (const child of childrenOf(parent)) {
      const stat = found.has(child) ? undefined : statOf(child);
      if (stat === undefined) continue;
      found.set(child, stat);
      parents.add(child);
    }
  }
  return [...found.values()];
}

/**
 * A process and its ancestors, nearest first, or undefined if it has gone. When an ancestor exits during
 * the walk, its children have a new parent, so the walk starts again.
 */
export function lineageOf(process: ProcessRef): ProcessStat[] | undefined {
  const lineage: ProcessStat[] = [];
  for (let stat = statOf(process.pid); stat !== undefined; ) {
    lineage.push(stat);
    const parent: ProcessStat | undefined = stat.parentPid === 0 ? undefined : statOf(stat.parentPid);
    if (statOf(stat.pid)?.parentPid !== stat.parentPid) return lineageOf(process);
    stat = parent;
  }
  return lineage[0]?.startTicks === process.startTicks && !lineage[0].zombie ? lineage : undefined;
}

export function allPids(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}
