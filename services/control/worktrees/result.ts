// Where a worktree stands: its result commit, and what its user should know of that.

import { create } from "@bufbuild/protobuf";
import { type Worktree, WorktreeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { commitOf, contains, treeOf } from "../../shared/git/commits.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { phaseOf } from "../session/queries.js";
import type { State } from "../session/state.js";
import { summaryOf } from "./changes.js";
import { type Found, fromFiles } from "./found-files.js";
import type { Git } from "./git.js";
import { notesThatHold } from "./hooks-note.js";
import { setRefs } from "./refs.js";
import { fromSandbox, rescueCommits } from "./sandbox-result.js";
import { hasFolder, isConfinedSite, type Located, needRepository, type Site } from "./site.js";

export interface Look {
  /** Point the session's refs at the result. */
  keep: boolean;
  /** The attempt's processes have gone, though its end is not stored yet. */
  isEnding?: boolean;
}

/**
 * Says where a worktree stands. Hold the site.
 * A failure is no error, since it must not keep an attempt from ending: `unsaved` has it.
 */
export async function resultOf(site: Site, state: State, look: Look): Promise<Worktree> {
  const { path, sessionId } = site;
  const { base: firstBase = "", notes: firstNotes = [] } = state.settings.worktree ?? {};
  const lastBase = state.saved?.base ?? firstBase;
  try {
    const located = await needRepository(site);
    const { repository } = located;
    const found = await find(site, located, state, { ...look, base: lastBase });
    const { result, head } = found;
    const onto = state.onto && (await commitOf(repository, state.onto));
    const base = onto && (await contains(repository, result, onto)) ? onto : lastBase;
    if (look.keep) await setRefs(repository, sessionId, { base, result });

    const notes = [...(await notesThatHold(site, firstNotes)), ...found.notes];
    if (!(await contains(repository, result, base)))
      notes.push("the result does not build on its base, so its diff is not what a merge would change");
    return create(WorktreeSchema, {
      ...found,
      ...(await summaryOf(repository, { base, result })),
      path,
      base,
      tree: await treeOf(repository, result),
      uncommitted: result !== head,
      unsaved: found.unsaved.slice(0, limits.endNotes),
      notes: notes.slice(0, limits.endNotes),
    });
  } catch (error) {
    const unsaved = [`the worktree could not be saved: ${messageOf(error)}`];
    return create(WorktreeSchema, { path, base: lastBase, unsaved, notes: [...firstNotes] });
  }
}

async function find(
  site: Site,
  located: Located,
  state: State,
  { base, isEnding = false }: Look & { base: string },
): Promise<Found> {
  const { onto } = state;
  const isEnded = phaseOf(state) === "ended";
  if (!(await hasFolder(site))) {
    if (isConfinedSite(site) && isEnding) await rescueCommits(site, located);
    return withoutFolder(site, located.repository, state, base);
  }
  if (!isConfinedSite(site)) return fromFiles(site, located, { base, onto });
  return fromSandbox(site, located, {
    base,
    onto,
    isEnded,
    isAtRest: isEnded || isEnding,
    hasGuest: hasGuest(state.settings),
  });
}

/** The last result holds, unless its branch has gone on since. */
async function withoutFolder(site: Site, repository: Git, state: State, base: string): Promise<Found> {
  const { saved } = state;
  const isEnded = phaseOf(state) === "ended";
  const name = saved?.branch || site.branch;
  const tip = await commitOf(repository, `refs/heads/${name}`);
  const last = saved?.result && (await commitOf(repository, saved.result));
  if (saved?.result && !last)
    throw new Error(`its folder is gone, and the repository has lost ${saved.result}`);
  const gone = "the worktree was deleted during the run, with any work that was neither committed nor saved";
  const unsaved = isEnded ? [...(saved?.unsaved ?? [])] : [gone];
  const notes = ["the worktree's folder is gone; a resume makes it anew"];

  const hasMoved = tip !== undefined && tip !== saved?.head;
  const goesOn = hasMoved && (!last || !isEnded || (await contains(repository, tip, last)));
  if (last && !goesOn)
    return { branch: tip === saved.head ? saved.branch : "", head: saved.head, result: last, unsaved, notes };
  if (last && saved.uncommitted && !isEnded) unsaved.push(`an earlier result had uncommitted work: ${last}`);
  return { branch: tip ? name : "", head: tip ?? base, result: tip ?? base, unsaved, notes };
}
