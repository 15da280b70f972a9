import { existsSync } from "node:fs";
import { limits } from "../../shared/base/limits.js";
import { bootId, credentialsOf, type ProcessRef } from "../../shared/linux/proc.js";
import { type AttemptRecord, layoutOf } from "../../shared/sandbox/layout.js";
import type { RunUser } from "../run-user/run-user.js";

/** Undefined if nothing has run in a sandbox of that attempt. */
export async function readAttemptRecord(
  user: RunUser,
  workDir: string,
  attempt: number,
): Promise<AttemptRecord | undefined> {
  const path = layoutOf(workDir).attemptRecord(attempt);
  return existsSync(path) ? JSON.parse(await user.readText(path, limits.frameBytes)) : undefined;
}

/**
 * They die with their host by a signal that the kernel sends. Where it lets an agent trace one of them, the agent
 * could turn that signal off. The record is the run's user's, so it can name none of root's processes.
 */
export function initsOf(record: AttemptRecord, user: RunUser): ProcessRef[] {
  if (record.bootId !== bootId()) return [];
  return record.inits
    .filter(({ pid }) => Number.isInteger(pid) && credentialsOf(pid)?.uid === user.uid)
    .map(({ pid, startTicks }) => ({ pid, startTicks: BigInt(startTicks) }));
}
