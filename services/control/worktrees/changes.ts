// What differs between two commits.
import { create } from "@bufbuild/protobuf";
import { type FileStat, FileStatSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { type ChangeStat, ChangeStatSchema } from "../../../gen/jaah/runtime/v1/worktree_pb.js";
import { limits } from "../../shared/base/limits.js";
import { textOf } from "../../shared/git/output.js";
import type { Git } from "./git.js";

export interface Range {
  base: string;
  result: string;
}

/** Plumbing takes no colours, prefixes or order from the user's settings. */
const diffTree = [
  "diff-tree",
  "-r",
  "--find-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=none",
];

export function patchOf(git: Git, { base, result }: Range, signal: AbortSignal): AsyncGenerator<Buffer> {
  return git.stream([...diffTree, "--patch", "--binary", base, result, "--"], { signal });
}

export function filesOf(git: Git, { base, result }: Range, signal: AbortSignal): AsyncGenerator<FileStat[]> {
  return parseNumstat(git.stream([...diffTree, "--numstat", "-z", base, result, "--"], { signal }));
}

/** A record is `ADDED\tREMOVED\tPATH\0`. A rename's has an empty path, and then `OLD\0NEW\0`. */
export async function* parseNumstat(chunks: AsyncIterable<Buffer>): AsyncGenerator<FileStat[]> {
  let rest = "";
  for await (const chunk of chunks) {
    const text = rest + chunk.toString("latin1");
    const records = [...text.matchAll(/(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/gy)];
    rest = text.slice(records.reduce((length, [record]) => length + record.length, 0));
    if (records.length > 0) yield records.map(fileStatOf);
  }
}

function fileStatOf([, added = "", removed = "", oldPath, path = ""]: RegExpMatchArray): FileStat {
  const binary = added === "-";
  return create(FileStatSchema, {
    path: textOf(path),
    oldPath: oldPath && textOf(oldPath),
    insertions: binary ? 0n : BigInt(added),
    deletions: binary ? 0n : BigInt(removed),
    binary,
  });
}

/** A rename counts as one file, and has both of its paths listed. */
export async function summaryOf(
  git: Git,
  range: Range,
): Promise<{ stat: ChangeStat; changedPaths: string[] }> {
  const stat = create(ChangeStatSchema);
  const paths: string[] = [];
  if (range.base === range.result) return { stat, changedPaths: paths };
  for await (const files of filesOf(git, range, AbortSignal.timeout(limits.gitMs))) {
    for (const { path, oldPath, insertions, deletions } of files) {
      stat.files++;
      stat.insertions += insertions;
      stat.deletions += deletions;
      if (paths.length < limits.changedPaths) paths.push(path, ...(oldPath === undefined ? [] : [oldPath]));
    }
  }
  return { stat, changedPaths: paths.sort().slice(0, limits.changedPaths) };
}
