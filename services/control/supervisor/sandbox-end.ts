// What the end of an attempt in a sandbox adds.
import { messageOf } from "../../shared/base/errors.js";
import { withoutSecrets } from "../../shared/launch/passed-secrets.js";
import type { ProcessRef } from "../../shared/linux/proc.js";
import { type RunUser, workDirOf } from "../run-user/run-user.js";
import { initsOf, readAttemptRecord } from "../sandbox/attempt-record.js";
import { disableNewRepositories } from "../sandbox/new-repositories.js";
import { sessionSecrets } from "../store/session-secrets.js";
import type { Sessions } from "../store/sessions.js";

export interface SandboxEndOptions {
  sessions: Sessions;
  runUser: RunUser;
}

/** The first process of each of its sandboxes, for the sweep. A record that cannot be read shows in the notes. */
export function sandboxProcesses(
  { sessions, runUser }: SandboxEndOptions,
  sessionId: string,
  attempt: number,
): Promise<ProcessRef[]> {
  return readAttemptRecord(runUser, workDirOf(sessions.folders.stateDir, sessionId), attempt)
    .then((record) => (record ? initsOf(record, runUser) : []))
    .catch(() => []);
}

/** Makes the run's folders safe for the user's git, and gives notes. A failure must not keep the attempt from ending. */
export async function clearSandbox(
  { sessions, runUser }: SandboxEndOptions,
  sessionId: string,
  attempt: number,
): Promise<string[]> {
  const workDir = workDirOf(sessions.folders.stateDir, sessionId);
  const { env, secrets } = await sessions.change(sessionId, async ({ state }) => ({
    env: await sessions.texts.callerEnv(state),
    secrets: await sessionSecrets(sessions, state),
  }));
  const notes = await readAttemptRecord(runUser, workDir, attempt)
    .then((record) => (record ? disableNewRepositories(runUser.withEnvironment(env), workDir, record) : []))
    .catch((error: unknown) => [
      `do not run git in the run's folders: a repository that the agent made there may not have been disabled (${messageOf(error)})`,
    ]);
  return withoutSecrets(secrets, notes);
}
