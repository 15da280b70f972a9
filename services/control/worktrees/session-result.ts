import type { Worktree } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { withoutSecrets } from "../../shared/launch/passed-secrets.js";
import type { RunUser } from "../run-user/run-user.js";
import { withoutKeys } from "../session/key-traces.js";
import type { State } from "../session/state.js";
import { sessionSecrets } from "../store/session-secrets.js";
import type { Sessions } from "../store/sessions.js";
import { type Look, resultOf } from "./result.js";
import { holdingSite, type Site, siteOf } from "./site.js";

export interface ResultSources {
  sessions: Sessions;
  runUser: RunUser;
}

/** A session's site, where git runs with the variables of the session's caller. */
export async function sessionSite({ sessions, runUser }: ResultSources, state: State): Promise<Site> {
  const user = runUser.withEnvironment(await sessions.texts.callerEnv(state));
  const site = siteOf(user, sessions.folders.stateDir, state);
  const { worktree } = await sessions.texts.created(state);
  return worktree?.gitDir ? { ...site, gitDir: worktree.gitDir, filters: worktree.filters } : site;
}

/**
 * Saves the state of a session's worktree, if it has one, and says where it stands. It takes the session's lock, so
 * the caller must not hold that. A failure of git is no error: the answer's `unsaved` has it.
 */
export function saveResultOf(
  sources: ResultSources,
  sessionId: string,
  { isEnding }: Pick<Look, "isEnding"> = {},
): Promise<Worktree | undefined> {
  return look(sources, sessionId, { keep: true, isEnding });
}

/** The same, but no ref moves, so the result that a gate shows stays. */
export function presentResultOf(sources: ResultSources, sessionId: string): Promise<Worktree | undefined> {
  return look(sources, sessionId, { keep: false });
}

async function look(sources: ResultSources, sessionId: string, how: Look): Promise<Worktree | undefined> {
  const { sessions } = sources;
  if ((await sessions.read(sessionId)).state.settings.worktree === undefined) return undefined;
  // Damage that a change meets marks the session, and so this step is not tried for ever.
  const { site, secrets } = await sessions.change(sessionId, async ({ state }) => ({
    site: await sessionSite(sources, state),
    secrets: await sessionSecrets(sessions, state),
  }));
  return holdingSite(site, async () => {
    // It may have been removed or resumed while this waited.
    const { state } = await sessions.read(sessionId);
    const { unreadyMarker } = siteOf(site.user, sessions.folders.stateDir, state);
    // The agent has named the files.
    return withoutKeys(
      state,
      withoutSecrets(secrets, await resultOf({ ...site, unreadyMarker }, state, how)),
    );
  });
}
