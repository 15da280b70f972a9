// Starting and resuming for the page, which neither sees nor chooses the variables of the console's process.
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { ResumeRunRequest, StartRunRequest } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { type Launch, LaunchSchema, Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type {
  ResumeSessionResponse,
  StartSessionResponse,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { OntoSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { callerVariables } from "../../shared/client/caller-variables.js";
import { commitOf } from "../../shared/git/commits.js";
import { anchorPaths } from "../../shared/launch/file.js";
import { requiredVariables } from "../../shared/launch/passed-env.js";
import { noDeadline } from "../calls/deadline.js";
import { getSession } from "../calls/queries.js";
import { resumeOnto } from "../landing/onto.js";
import { type Place, repositoryFor, typedPath } from "./place.js";

export async function startRun(place: Place, request: StartRunRequest): Promise<StartSessionResponse> {
  const { node } = place;
  const launch = withDefaults(place, request.launch ?? create(LaunchSchema));
  refuseVariables(requiredVariables(launch));
  if (Object.keys(launch.nodeLabels).length > 0 && !node.inFleet)
    throw refusal("LAUNCH_INVALID", "node_labels: they choose a node of a fleet, and this is one node");
  const variables = await callerVariables(node, { launch });
  return node.client.startSession({ launch, ...variables }, noDeadline);
}

function withDefaults(place: Place, given: Launch): Launch {
  const isTask = given.gate || given.taskId !== "";
  const launch = {
    ...given,
    sessionId: given.sessionId || newId(),
    worktree: typedPath(place, given.worktree),
    supervision: given.supervision || (isTask ? Supervision.TASK : Supervision.TURN),
  };
  return anchorPaths(launch, place.folder);
}

export async function resumeRun(place: Place, request: ResumeRunRequest): Promise<ResumeSessionResponse> {
  const { node } = place;
  const { sessionId, prompt, changes } = request;
  refuseVariables(changes?.passEnv ?? []);
  const variables = await callerVariables(node, {
    sessionId,
    changes,
    onto: request.onto || undefined,
  });
  const resumeId = request.resumeId || newId(8);

  function send(onto?: MessageInitShape<typeof OntoSchema>): Promise<ResumeSessionResponse> {
    const resume = { sessionId, prompt, resumeId, changes, onto, ...variables };
    return node.client.resumeSession(resume, noDeadline);
  }

  if (request.onto === "") return send();
  const session = await getSession(node, sessionId);
  const { git } = await repositoryFor(place, session, request.folder);
  const commit = await commitOf(git, request.onto);
  if (commit === undefined)
    throw refusal("INVALID_REQUEST", `onto: ${git.cwd} has no commit ${JSON.stringify(request.onto)}`);
  return resumeOnto(git, session, commit, send);
}

function refuseVariables(names: string[]): void {
  if (names.length === 0) return;
  throw refusal(
    "LAUNCH_INVALID",
    "pass_env: the page may not ask for variables; name them in config.toml's pass_env, or use jaah run --env",
  );
}
