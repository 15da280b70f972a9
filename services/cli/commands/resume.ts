import { create, equals, type MessageInitShape } from "@bufbuild/protobuf";
import type { Command } from "commander";
import { LaunchChangesSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { ResumeSessionResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { OntoSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { newId } from "../../shared/base/ids.js";
import { callerVariables } from "../../shared/client/caller-variables.js";
import { commitOf } from "../../shared/git/commits.js";
import { readAttachments } from "../../shared/launch/attachments.js";
import { addChangeableFlags, type ChangeableFlags, changesFromFlags } from "../arguments/changeable-flags.js";
import { attachFlag, type FormatFlag, nonEmpty, runFormatFlag } from "../arguments/flags.js";
import { namingFlag } from "../arguments/naming-flag.js";
import { takingText } from "../arguments/operands.js";
import { textOrStdin } from "../arguments/run-flags.js";
import { type AllowFlags, addAllowFlags, withAllowFlags } from "../arguments/sandbox-flags.js";
import { noDeadline } from "../calls/deadline.js";
import { getSession, sessionIn } from "../calls/queries.js";
import { connect } from "../connection/connect.js";
import { startAndFollow } from "../follow/follow-run.js";
import type { Git } from "../landing/git.js";
import { resumeOnto } from "../landing/onto.js";
import { openRepository } from "../landing/repository.js";
import { asUsageError, UsageError } from "../terminal/exit.js";

interface ResumeFlags extends ChangeableFlags, AllowFlags, FormatFlag {
  detach?: boolean;
  attach?: string[];
  onto?: string;
}

const examples = `
What a flag changes stays changed. A budget counts what earlier attempts have used.

Examples:
  jaah resume ID "now add a test"
  jaah resume ID --onto main
  jaah resume ID --max-cost 10 --account spare`;

const noChanges = create(LaunchChangesSchema, { limits: {} });

export function addResume(program: Command): void {
  const command = takingText(program.command("resume"))
    .description("reopen an ended or parked session")
    .argument("<id>", "the session")
    .argument("[prompt]", "what to do next, or - for stdin (default: go on)")
    .option("--onto <ref>", "have the agent rebase its work onto this commit of your repository", nonEmpty)
    .addOption(attachFlag())
    .option("--detach", "print the session's id and return")
    .addOption(runFormatFlag())
    .addHelpText("after", examples);
  addAllowFlags(addChangeableFlags(command)).action(resume);
}

async function resume(
  sessionId: string,
  word: string | undefined,
  flags: ResumeFlags,
  command: Command,
): Promise<void> {
  const given = withAllowFlags(changesFromFlags(flags), flags);
  const changes = equals(LaunchChangesSchema, given, noChanges) ? undefined : given;
  const prompt = await textOrStdin(word ?? "");
  const attachments = await readAttachments(flags.attach).catch(asUsageError);
  const onto = flags.onto === undefined ? undefined : await findOnto(flags.onto).catch(asUsageError);
  const node = await connect(command);
  const variables = await callerVariables(node, { sessionId, changes, attachments, onto });
  const request = { sessionId, prompt, resumeId: newId(8), changes, attachments, ...variables };

  function send(sent?: MessageInitShape<typeof OntoSchema>): Promise<ResumeSessionResponse> {
    // Making a worktree anew, or taking a bundle, lasts as long as git does.
    return node.client.resumeSession({ ...request, onto: sent }, noDeadline).catch((error: unknown) => {
      throw namingFlag(flags, error);
    });
  }

  await startAndFollow(node, {
    ...flags,
    start: async () => {
      const response = onto
        ? await resumeOnto(onto.git, await getSession(node, sessionId), onto.commit, send)
        : await send();
      return { session: sessionIn(response), afterSeq: response.afterSeq };
    },
  });
}

/** The name is one of the caller's repository, wherever the node is. */
async function findOnto(ref: string): Promise<{ git: Git; commit: string }> {
  const { git } = await openRepository(process.cwd(), process.env);
  const commit = await commitOf(git, ref);
  if (commit === undefined) throw new UsageError(`--onto: ${git.cwd} has no commit ${JSON.stringify(ref)}`);
  return { git, commit };
}
