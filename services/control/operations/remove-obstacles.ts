// Why an ended session stays. A dry run and a real one both ask here, and nothing is recorded.
import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { messageOf } from "../../shared/base/errors.js";
import type { Relay } from "../relays/relay.js";
import type { Standing } from "../store/resident-sessions.js";
import type { Sessions } from "../store/sessions.js";
import { workAtStake } from "../worktrees/removal.js";
import { presentResultOf, type ResultSources } from "../worktrees/session-result.js";
import type { Site } from "../worktrees/site.js";

export interface ObstacleSources extends ResultSources {
  relays: Relay[];
}

export async function obstacleTo(
  sources: ObstacleSources,
  { state, damage }: Standing,
  { site, worktreeOnly }: { site: Site; worktreeOnly: boolean },
): Promise<string | undefined> {
  const { sessionId } = state;
  if (damage !== undefined)
    return `it is damaged; once it is not needed, run \`jaah rm --force ${sessionId}\``;
  for (const relay of worktreeOnly ? [] : sources.relays) {
    if (!(await relay.hasSent(sessionId, BigInt(state.lastSeq)))) return relay.unsentReason;
  }
  if (state.settings.worktree === undefined) return undefined;
  const guest = await sessionWorkingIn(sources.sessions, site.path);
  if (guest) return `session ${guest} works in its worktree`;
  if (worktreeOnly && !existsSync(site.path)) return undefined;
  const present = await presentResultOf(sources, sessionId);
  if (present === undefined || worktreeOnly) return present?.unsaved.join("; ") || undefined;
  return workAtStake(site, state, present).catch(
    (error: unknown) => `git cannot tell if its work is merged: ${messageOf(error)}`,
  );
}

/** A session that has not ended and has a root in the folder, however its launch spells that. */
async function sessionWorkingIn(sessions: Sessions, folder: string): Promise<string | undefined> {
  const real = async (path: string): Promise<string> => `${await realpath(path).catch(() => path)}/`;
  const top = await real(folder);
  for (const { sessionId, settings } of sessions.queue.states.values()) {
    for (const root of [settings.cwd, ...settings.additionalDirs]) {
      if ((await real(root)).startsWith(top)) return sessionId;
    }
  }
  return undefined;
}
