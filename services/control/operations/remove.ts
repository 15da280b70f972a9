// The one way in which a session is removed, for RemoveSession and for pruning.

import { existsSync } from "node:fs";
import type { RemoveSessionRequest } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { resultFault } from "../../shared/events/wording.js";
import { removeWorkDir } from "../run-user/files.js";
import { phaseOf } from "../session/queries.js";
import type { History } from "../store/index/history.js";
import type { Standing } from "../store/resident-sessions.js";
import { entryOf } from "../store/session-entry.js";
import { removeFolder, removeRefs } from "../worktrees/removal.js";
import { sessionSite } from "../worktrees/session-result.js";
import { holdingSite, locate, type Site, siteOf } from "../worktrees/site.js";
import { noWorktree, saveEnded } from "./current-result.js";
import { type ObstacleSources, obstacleTo } from "./remove-obstacles.js";

export interface RemoveOptions extends ObstacleSources {
  history: History;
}

type Request = Pick<RemoveSessionRequest, "sessionId" | "force" | "worktreeOnly" | "dryRun">;

export interface Removal {
  removed: boolean;
  keptBecause?: string;
  leftOver: string[];
}

type Step = () => Promise<unknown>;

/** `endedAtSeq` keeps a session that has been resumed since it was picked. */
export function removeSession(
  options: RemoveOptions,
  request: Request,
  endedAtSeq?: bigint,
): Promise<Removal> {
  const { sessions, history } = options;
  const { sessionId, force, worktreeOnly } = request;
  return sessions.exclusively(sessionId, async () => {
    const standing = await sessions.read(sessionId);
    const { state, damage } = standing;
    if (damage === undefined) {
      if (worktreeOnly && state.settings.worktree === undefined) throw noWorktree(sessionId);
      const hasEnded = phaseOf(state) === "ended";
      if (endedAtSeq !== undefined && !(hasEnded && BigInt(state.lastSeq) === endedAtSeq))
        return kept("it has just been resumed");
      if (!hasEnded) return kept("it has not ended; close it first");
    }
    const site = await siteToRemove(options, standing);
    const obstacle = force ? undefined : await obstacleTo(options, standing, { site, worktreeOnly });
    if (obstacle) return kept(obstacle);
    if (request.dryRun) return { removed: true, leftOver: [] };

    const leftOver: string[] = [];
    const steps = worktreeOnly ? worktreeSteps(options, standing, site) : sessionSteps(standing, site);
    for (const step of steps) {
      await step().catch((error: unknown) => leftOver.push(messageOf(error)));
      if (leftOver.length > 0 && !force) return kept(leftOver.join("; "));
    }
    if (worktreeOnly) return { removed: true, leftOver };
    const removed = await sessions.remove(sessionId, async (latest) => {
      // The ledger may lack it: its folder was put here by hand, or its line has been damaged since.
      await history.archive(entryOf(latest, damage)).catch((error: unknown) => {
        if (!force) throw error;
        leftOver.push(`the ledger may lack its usage: ${messageOf(error)}`);
      });
      return true;
    });
    if (!removed) return kept("it has just been resumed");
    // An index that has failed compares itself with the folders when it starts again.
    await history.forget(sessionId).catch(() => {});
    return { removed: true, leftOver };
  });
}

function kept(keptBecause: string): Removal {
  return { removed: false, keptBecause, leftOver: [] };
}

/** The records of a damaged session may not say where its repository is. Its worktree then does. */
async function siteToRemove(options: RemoveOptions, { state }: Standing): Promise<Site> {
  const plain = siteOf(options.runUser, options.sessions.folders.stateDir, state);
  return state.settings.worktree ? sessionSite(options, state).catch(() => plain) : plain;
}

function worktreeSteps(options: RemoveOptions, { state, damage }: Standing, site: Site): Step[] {
  async function save(): Promise<void> {
    const unsaved = (await saveEnded(options, state))?.unsaved ?? [];
    if (unsaved.length > 0) throw new Error(resultFault(...unsaved));
  }
  const remove: Step = () =>
    holdingSite(site, async () => removeFolder(site, (await locate(site))?.repository));
  return damage === undefined && existsSync(site.path) ? [save, remove] : [remove];
}

/** They come before any write, as they make room on a full disk. Each can be repeated after a crash. */
function sessionSteps({ state, damage }: Standing, site: Site): Step[] {
  async function removeWorktree(): Promise<void> {
    const repository = (await locate(site))?.repository;
    // Files that cannot be deleted are no reason to leave the branch.
    await removeFolder(site, repository).finally(async () => {
      if (repository && !existsSync(site.path)) await removeRefs(site, repository);
    });
  }
  const hasWorktree =
    state.settings.worktree !== undefined || (damage !== undefined && existsSync(site.path));
  return [
    ...(hasWorktree ? [() => holdingSite(site, removeWorktree)] : []),
    () => holdingSite(site, () => removeWorkDir(site.user, site.workDir)),
  ];
}
