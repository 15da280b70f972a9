// A run's limits on memory, CPU and processes, as a launch, a resume or config.toml gives them.
import { limits } from "../base/limits.js";

export interface ResourceLimits {
  memory?: string;
  cpus?: number;
  maxProcesses?: number;
}

export interface GivenResources extends ResourceLimits {
  /** The keys whose default, or earlier limit, is removed. */
  unlimited?: string[];
}

export const resourceKeys = ["memory", "cpus", "max_processes"] as const;

export type ResourceKey = (typeof resourceKeys)[number];

export function resourceKeysIn({ memory, cpus, maxProcesses }: ResourceLimits = {}): ResourceKey[] {
  const given = [
    ["memory", memory],
    ["cpus", cpus],
    ["max_processes", maxProcesses],
  ] as const;
  return given.flatMap(([key, value]) => (value === undefined ? [] : key));
}

export function resourcesOver(base: ResourceLimits = {}, given: GivenResources = {}): ResourceLimits {
  const kept = <T>(key: ResourceKey, value: T): T | undefined =>
    given.unlimited?.includes(key) ? undefined : value;
  return {
    memory: given.memory ?? kept("memory", base.memory),
    cpus: given.cpus ?? kept("cpus", base.cpus),
    maxProcesses: given.maxProcesses ?? kept("max_processes", base.maxProcesses),
  };
}

/** A limit stays removed until it is given again. */
export function unlimitedOver(base: GivenResources = {}, given: GivenResources = {}): string[] {
  const givenAgain: string[] = resourceKeysIn(given);
  const kept = (base.unlimited ?? []).filter((key) => !givenAgain.includes(key));
  return [...new Set([...kept, ...(given.unlimited ?? [])])];
}

/** `4G`, `4g`, `4GB` and `4 GiB` are all powers of 1024, as for docker and systemd. Undefined if it is no size. */
export function parseSize(text: string): number | undefined {
  const [, amount, prefix] = /^(\d{1,20}(?:\.\d{1,20})?) ?(?:([kmgt])i?)?b?$/i.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  const power = prefix === undefined ? 0 : "kmgt".indexOf(prefix.toLowerCase()) + 1;
  return Math.floor(Number(amount) * 1024 ** power);
}

export function formatSize(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= 1024 ** index),
  );
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

type Need = (holds: boolean, key: ResourceKey | "unlimited", problem: string) => void;

export function checkResources(given: GivenResources | undefined, need: Need): void {
  const { memory, cpus, maxProcesses } = given ?? {};
  const { leastMemoryBytes, mostMemoryBytes, leastCpus, mostCpus, mostProcesses } = limits;
  const unset: string[] = resourceKeys.filter((key) => !resourceKeysIn(given).includes(key));
  need(
    (given?.unlimited ?? []).every((key) => unset.includes(key)),
    "unlimited",
    "may name only those of memory, cpus and max_processes that are given no value",
  );
  if (memory !== undefined) {
    const bytes = parseSize(memory) ?? 0;
    const range = `from ${formatSize(leastMemoryBytes)} to ${formatSize(mostMemoryBytes)}`;
    const fits = bytes >= leastMemoryBytes && bytes <= mostMemoryBytes;
    need(fits, "memory", `must be a size such as 512M or 4G, ${range}`);
  }
  if (cpus !== undefined)
    need(cpus >= leastCpus && cpus <= mostCpus, "cpus", `must be from ${leastCpus} to ${mostCpus}`);
  if (maxProcesses !== undefined)
    need(
      maxProcesses >= 1 && maxProcesses <= mostProcesses,
      "max_processes",
      `must be from 1 to ${mostProcesses}`,
    );
}
