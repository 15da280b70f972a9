// What a resume asks of git before it is stored.

import type { Onto } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { messageOf, reasonOf, refusal } from "../../shared/base/errors.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import { receiveOnto } from "../worktrees/bundle.js";
import { markReady, recreateWorktree } from "../worktrees/create.js";
import { insideOf } from "../worktrees/inside.js";
import { removeFolder } from "../worktrees/removal.js";
import { resultOf } from "../worktrees/result.js";
import { takeUpBranch } from "../worktrees/sandbox-branch.js";
import { type ResultSources, sessionSite } from "../worktrees/session-result.js";
import { hasFolder, holdingSite, isConfinedSite, needRepository, type Site } from "../worktrees/site.js";

/** Gets `onto` into the repository, and makes a removed worktree anew. `store` then stores the resume. */
export async function withReadyWorktree<T>(
  sources: ResultSources,
  { state, onto }: { state: State; onto?: Onto },
  store: (hasNewWorktree: boolean) => Promise<T>,
): Promise<T> {
  if (state.settings.worktree === undefined) return store(false);
  const site = await sessionSite(sources, state);
  return holdingSite(site, async () => {
    // A session of a state folder that was moved looks for its worktree in the old place.
    const isMissing = phaseOf(state) === "ended" && site.path === site.madeAt && !(await hasFolder(site));
    try {
      if (onto) await receiveOnto(site, (await needRepository(site)).repository, onto);
      if (isMissing) await makeAnew(site, state);
      else if (isConfinedSite(site) && phaseOf(state) === "ended")
        await takeUpBranch(site, (await needRepository(site)).repository, await insideOf(site, "read"));
    } catch (error) {
      if (reasonOf(error)) throw error;
      throw refusal(
        "RESULT_UNAVAILABLE",
        `the worktree of session ${site.sessionId} cannot be readied: ${messageOf(error)}`,
      );
    }
    const stored = await store(isMissing);
    if (isMissing) await markReady(site);
    return stored;
  });
}

async function makeAnew(site: Site, state: State): Promise<void> {
  const { repository } = await needRepository(site);
  const { branch, head, base, result, unsaved } = await resultOf(site, state, { keep: true });
  if (base === undefined || result === undefined) throw new Error(unsaved.join("; "));
  await recreateWorktree(site, repository, { branch, head: head ?? base, base, result }).catch(
    async (error: unknown) => {
      await removeFolder(site, repository);
      throw error;
    },
  );
}
