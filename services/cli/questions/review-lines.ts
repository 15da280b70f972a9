import type { Review } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { visibleLine } from "../../shared/base/terminal-text.js";
import { resultFault } from "../../shared/events/wording.js";
import { shortCommit } from "../../shared/git/output.js";
import { changedLines } from "../render/result.js";
import type { Look } from "../render/style.js";
import { counted, dotted } from "../render/words.js";
import { jaah } from "../terminal/own-name.js";

/** What a gate asks to have approved: the change, the checks, and any work that the result lacks. */
export function reviewLines(sessionId: string, review: Review, { paint }: Look): string[] {
  const { stat, result, checks, verified, unsaved } = review;
  const change = dotted(
    stat && `${counted(stat.files, "file")} changed`,
    stat && stat.files > 0 && changedLines(stat),
    result && `result ${shortCommit(result)}`,
  );
  const mark = verified ? paint("green", "✓") : paint("yellow", "!");
  const doubt = verified ? "" : " (passed, but files have changed since)";
  return [
    ...(change === "" ? [] : [`${paint("cyan", "±")} ${change}`]),
    ...checks.map((command) => `${mark} ${visibleLine(command)}${paint("yellow", doubt)}`),
    ...unsaved.map((problem) => paint("yellow", `! ${resultFault(visibleLine(problem))}`)),
    ...(stat?.files ? [paint("dim", `Read it with: ${jaah()} diff ${visibleLine(sessionId)}`)] : []),
  ].map((line) => `  ${line}`);
}
