// `refs/jaah/<session_id>/`: what keeps a session's commits from git's garbage collection.
import { join } from "node:path";
import { removeAs } from "../run-user/files.js";
import type { Git } from "./git.js";

const refNames = ["base", "result", "onto", "landed", "exported"] as const;
type RefName = (typeof refNames)[number];

export function refOf(sessionId: string, name: RefName): string {
  return `refs/jaah/${sessionId}/${name}`;
}

/** Hold the session's site. */
export async function setRefs(
  repository: Git,
  sessionId: string,
  commits: Partial<Record<RefName, string>>,
): Promise<void> {
  const names = refNames.filter((name) => commits[name] !== undefined);
  await change(
    repository,
    sessionId,
    names.map((name) => `update ${refOf(sessionId, name)} ${commits[name]}\n`),
  );
}

export async function deleteRefs(repository: Git, sessionId: string): Promise<void> {
  await change(
    repository,
    sessionId,
    refNames.map((name) => `delete ${refOf(sessionId, name)}\n`),
  );
}

async function change(repository: Git, sessionId: string, commands: string[]): Promise<void> {
  // Were one of them made symbolic, a branch would move.
  const update = (): Promise<string> =>
    repository.run(["update-ref", "--no-deref", "--stdin"], { input: commands.join("") });
  await update().catch(async () => {
    // Nobody else writes these refs, so a lock is that of a git that was killed.
    for (const name of refNames) await removeRefLock(repository, refOf(sessionId, name));
    await update();
  });
}

/** A git that is killed leaves its lock, and every later write of that ref fails on it. */
export function removeRefLock({ user, folder }: Git, ref: string): Promise<void> {
  return removeAs(user, join(folder, `${ref}.lock`));
}
