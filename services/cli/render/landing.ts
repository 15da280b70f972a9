import { LandingKind, LandingKindSchema } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { visibleLine } from "../../shared/base/terminal-text.js";
import { shortCommit } from "../../shared/git/output.js";
import { shellWord } from "../../shared/wording/quoting.js";
import type { Conflict, LandingOutcome } from "../landing/outcome.js";
import { counted, nameOf } from "./words.js";

/** What `jaah land` says of one session. Those after the first that fails are skipped. */
export type LandingReport =
  LandingOutcome | { status: "failed" | "skipped"; message: string; reason?: string };

const verbs: Partial<Record<LandingKind, string>> = {
  [LandingKind.MERGE]: "merged",
  [LandingKind.SQUASH]: "squashed",
  [LandingKind.PUSH]: "pushed",
};

/** For a session whose work is safe, or that has none. */
export function landedLine(sessionId: string, outcome: Exclude<LandingOutcome, Conflict>): string {
  if (outcome.status === "empty") return `${sessionId} changed nothing, so there is nothing to land`;
  const { kind, target, commit } = outcome.landing;
  const place = visibleLine(target);
  if (outcome.status === "already_landed")
    return `${sessionId} is already in ${place} (${shortCommit(commit)})`;
  return `${verbs[kind]} ${sessionId} ${kind === LandingKind.PUSH ? "to" : "into"} ${place} (${shortCommit(commit)})`;
}

/** `jaah` is how a command must start to reach the same node. */
export function conflictLines(sessionId: string, { branch, paths }: Conflict, jaah: string): string[] {
  const extent = paths.length > 0 ? `in ${counted(paths.length, "file")}` : "over a renamed folder";
  return [
    `jaah: ${sessionId} conflicts with ${visibleLine(branch)} ${extent}, and is not landed`,
    ...paths.map((path) => `  ${visibleLine(path)}`),
    `Have the agent rebase, and then land again: ${jaah} resume ${sessionId} --onto ${shellWord(branch)}`,
  ];
}

/** Every key is always there, as in the API's JSON. */
export function landingJson(sessionId: string, report: LandingReport): string {
  const landed = "landing" in report ? report : undefined;
  const failure = "message" in report ? report : undefined;
  const landing = landed && { ...landed.landing, kind: nameOf(LandingKindSchema, landed.landing.kind) };
  return JSON.stringify({
    session_id: sessionId,
    status: report.status,
    landing: landing ?? null,
    conflicts: report.status === "conflict" ? report.paths : [],
    notes: "notes" in report ? report.notes : [],
    error: failure?.message ?? landed?.unrecorded ?? null,
    reason: failure?.reason ?? null,
  });
}
