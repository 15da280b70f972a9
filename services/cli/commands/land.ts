import { type Command, InvalidArgumentError } from "commander";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { messageOf, reasonOf } from "../../shared/base/errors.js";
import { visibleLine } from "../../shared/base/terminal-text.js";
import { shellWord } from "../../shared/wording/quoting.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { getSession } from "../calls/queries.js";
import { refuseFirstRelease, repeatAfterBreak } from "../calls/results.js";
import { connect } from "../connection/connect.js";
import { type LandOptions, landSession } from "../landing/land.js";
import { uncheckedNote } from "../landing/merge.js";
import { requireGh } from "../landing/pull-request.js";
import { remoteToPushTo } from "../landing/push.js";
import { openRepository, type Repository } from "../landing/repository.js";
import { conflictLines, type LandingReport, landedLine, landingJson } from "../render/landing.js";
import { asUsageError, exitCodes, reportFailure, UsageError } from "../terminal/exit.js";
import { note, OutputClosed, printJsonLines, printLines } from "../terminal/output.js";
import { jaah } from "../terminal/own-name.js";
import { createSignalHold } from "../terminal/signal-hold.js";

interface LandFlags extends FormatFlag {
  squash?: boolean;
  force?: boolean;
  push?: string | true;
  pr?: boolean;
  result?: string;
  message?: string;
}

const examples = `
Run it in your repository. It runs no git hook. Several sessions land in order, up to the first that cannot.

Examples:
  jaah land ID ID --squash
  jaah land ID --pr`;

export function addLand(program: Command): void {
  program
    .command("land")
    .description("merge results into the branch that is checked out")
    .argument("[id...]", "the sessions")
    .option("--squash", "make one commit of each, without the agent's own")
    .option("--message <text>", "the commit's message, in place of the task's summary", messageText)
    .option("--force", "also a run that did not settle, or whose work is unverified, unapproved or unsaved")
    .option("--push [remote]", "push each as the branch jaah/ID, and merge nothing; put it after the ids")
    .option("--pr", "push, and open a pull request with gh")
    .option("--result <commit>", "the result that you reviewed; any other is refused", commitId)
    .addOption(formatFlag())
    .addHelpText("after", examples)
    .action(land);
}

function messageText(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return value;
}

function commitId(value: string): string {
  if (!/^[0-9a-f]{7,64}$/i.test(value))
    throw new InvalidArgumentError("Write at least 7 digits of a commit's id.");
  return value.toLowerCase();
}

async function land(ids: string[], flags: LandFlags, command: Command): Promise<void> {
  // In `--push ID`, the id looks like the remote.
  if (ids.length === 0 && typeof flags.push === "string")
    return land([flags.push], { ...flags, push: true }, command);
  if (ids.length === 0) throw new UsageError("name the sessions to land");
  if (flags.result !== undefined && ids.length > 1) throw new UsageError("--result goes with one session");
  if (flags.message !== undefined && ids.length > 1) throw new UsageError("--message goes with one session");
  const node = await connect(command);
  await refuseFirstRelease(node, "jaah land");
  // A mistyped id is found before anything lands.
  const sessions: Session[] = [];
  for (const id of ids) sessions.push(await getSession(node, id));
  const repository = await openRepository(process.cwd(), process.env).catch(asUsageError);
  const signals = createSignalHold();
  const options = {
    ...(await optionsOf(repository, flags).catch(asUsageError)),
    onPointOfNoReturn: signals.hold,
    onRemote: (name: string, address: string) => note(visibleLine(`Pushing to ${name}, which is ${address}`)),
  };

  let goesOn = true;
  let isUnchecked = false;
  for (const session of sessions) {
    const report: LandingReport = goesOn
      ? await repeatAfterBreak(node, () =>
          landSession(node.client, repository, session.sessionId, options),
        ).catch((error: unknown) => failureOf(session, error))
      : { status: "skipped", message: "landing stopped before it" };
    // Whether anyone still reads must not decide how many sessions land.
    await show(session.sessionId, report, flags, command).catch((error: unknown) => {
      if (!(error instanceof OutputClosed)) throw error;
    });
    isUnchecked ||= "notes" in report && report.notes.includes(uncheckedNote);
    if (report.status === "conflict" || "unrecorded" in report) process.exitCode = exitCodes.failed;
    if (signals.release()) process.exitCode = exitCodes.cancelled;
    goesOn = !process.exitCode;
  }
  if (isUnchecked && flags.format !== "json") note(uncheckedNote);
}

async function optionsOf(
  repository: Repository,
  { squash, force, push, pr, result, message }: LandFlags,
): Promise<LandOptions> {
  const remote =
    push !== undefined || pr ? await remoteToPushTo(repository, push === true ? undefined : push) : undefined;
  if (pr) await requireGh(repository);
  return { squash, force, remote, pullRequest: pr, reviewed: result, message };
}

function failureOf({ sessionId }: Session, error: unknown): LandingReport {
  const reason = reasonOf(error);
  // The API's refusals name their session.
  process.exitCode = reportFailure(
    reason ? error : new Error(`cannot land ${sessionId}: ${messageOf(error)}`),
  );
  return { status: "failed", message: messageOf(error), reason };
}

async function show(
  sessionId: string,
  report: LandingReport,
  { format }: LandFlags,
  command: Command,
): Promise<void> {
  if (format === "json") return printJsonLines([landingJson(sessionId, report)]);
  if (!("notes" in report)) {
    if (report.status === "skipped") note(`${sessionId} was not tried.`);
    return;
  }
  if (report.status === "conflict") note(conflictLines(sessionId, report, ownCommand(command)).join("\n"));
  else await printLines([landedLine(sessionId, report)]);
  for (const text of report.notes) if (text !== uncheckedNote) note(text);
  if ("unrecorded" in report) note(`jaah: ${report.unrecorded}`);
}

/** With the flags of `--server`, so that the suggested command can be pasted. */
function ownCommand(command: Command): string {
  const given = command.optsWithGlobals<Record<string, string | undefined>>();
  const flags = ["server", "ca", "cert", "key"].flatMap((name) =>
    given[name] ? `--${name} ${shellWord(given[name])}` : [],
  );
  return [jaah(), ...flags].join(" ");
}
