import { create } from "@bufbuild/protobuf";
import type { Command } from "commander";
import { type GetDiffResponse, GetDiffResponseSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { isRetryable } from "../../shared/base/retry.js";
import { resultFault } from "../../shared/events/wording.js";
import { shortCommit } from "../../shared/git/output.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { getSession } from "../calls/queries.js";
import { refuseFirstRelease, repeatAfterBreak } from "../calls/results.js";
import { connect } from "../connection/connect.js";
import { createPatchView, statLines } from "../render/diff.js";
import { lookOf } from "../render/style.js";
import { oneLine } from "../render/words.js";
import { note, print, printJson, printLines } from "../terminal/output.js";

interface DiffFlags extends FormatFlag {
  stat?: boolean;
}

const examples = `
Examples:
  jaah diff ID --stat
  jaah diff ID | git apply`;

export function addDiff(program: Command): void {
  program
    .command("diff")
    .description("show what a run has changed in its worktree")
    .argument("<id>", "the session")
    .option("--stat", "list the files and their changed lines")
    .addOption(formatFlag())
    .addHelpText("after", examples)
    .action(diff);
}

async function diff(id: string, { stat, format }: DiffFlags, command: Command): Promise<void> {
  const node = await connect(command);
  await refuseFirstRelease(node, "jaah diff");
  const session = await getSession(node, id);
  const whole = await repeatAfterBreak(node, () =>
    readDiff(node.client.getDiff({ sessionId: session.sessionId, statOnly: stat }), format === "json"),
  );
  if (format === "json") await printJson(GetDiffResponseSchema, [whole]);
  else if (stat && whole.files.length > 0) await printLines(statLines(whole.files, lookOf(process.stdout)));
  for (const problem of whole.worktree?.unsaved ?? []) note(oneLine(`jaah: note: ${resultFault(problem)}`));
  if (whole.redacted)
    note(
      "The result holds a key or a secret. The patch has [redacted] in its place, and a landing would not.",
    );
  if (format !== "json") noteCommits(session, whole);
}

/** Prints the patch as it comes, unless it is to be kept. */
async function readDiff(
  messages: AsyncIterable<GetDiffResponse>,
  keepsPatch: boolean,
): Promise<GetDiffResponse> {
  const whole = create(GetDiffResponseSchema);
  const pieces: Uint8Array[] = [];
  const view = process.stdout.isTTY ? createPatchView(lookOf(process.stdout)) : undefined;
  let hasPrinted = false;
  try {
    for await (const { worktree, files, patch, redacted } of messages) {
      whole.redacted ||= redacted;
      whole.worktree ??= worktree;
      for (const file of files) whole.files.push(file);
      if (keepsPatch) pieces.push(patch);
      else await print(view ? view(patch) : patch);
      hasPrinted ||= !keepsPatch && patch.length > 0;
    }
  } catch (error) {
    // A second try would print the start twice.
    throw hasPrinted && isRetryable(error)
      ? new Error(`the patch is incomplete: ${messageOf(error)}`)
      : error;
  }
  if (view) await print(view());
  return { ...whole, patch: Buffer.concat(pieces) };
}

function noteCommits({ sessionId, state }: Session, { worktree, files }: GetDiffResponse): void {
  const { base = "", result = "" } = worktree ?? {};
  const isLive = state !== SessionState.ENDED;
  if (files.length === 0) note(`Session ${sessionId} has changed nothing${isLive ? " so far" : ""}.`);
  else if (process.stdout.isTTY) {
    note(
      `Session ${sessionId}, from ${shortCommit(base)} to ${isLive ? "the present," : "result"} ${shortCommit(result)}.`,
    );
  }
}
