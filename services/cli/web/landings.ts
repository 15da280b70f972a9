import { create, type MessageInitShape } from "@bufbuild/protobuf";
import {
  LandingStatus,
  LandingWay,
  type LandRunRequest,
  type LandRunResponse,
  LandRunResponseSchema,
  type PlanLandingRequest,
  type PlanLandingResponseSchema,
} from "../../../gen/jaah/console/v1/console_service_pb.js";
import { SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { isCommitId } from "../../shared/git/output.js";
import { getSession } from "../calls/queries.js";
import { refuseFirstRelease, repeatAfterBreak } from "../calls/results.js";
import { type LandOptions, landSession } from "../landing/land.js";
import { joinWords, wordsOf } from "../landing/message.js";
import type { LandingOutcome } from "../landing/outcome.js";
import { requireGh } from "../landing/pull-request.js";
import { remoteToPushTo } from "../landing/push.js";
import { doubtsAbout } from "../landing/readiness.js";
import { currentBranch, type Repository } from "../landing/repository.js";
import { type Place, repositoryFor } from "./place.js";

export interface Landings {
  plan(request: PlanLandingRequest): Promise<MessageInitShape<typeof PlanLandingResponseSchema>>;
  land(request: LandRunRequest): Promise<LandRunResponse>;
  /** Waits for those that have begun to change a branch, so that leaving cuts none off before its record. */
  finish(): Promise<void>;
}

export function createLandings(place: Place): Landings {
  const { node } = place;
  const changingBranches = new Set<Promise<unknown>>();

  return {
    async plan({ sessionId, folder }) {
      const session = await getSession(node, sessionId);
      const repository = await repositoryFor(place, session, folder);
      const remote = await remoteToPushTo(repository).catch(() => undefined);
      return {
        folder: repository.git.cwd,
        branch: await currentBranch(repository),
        remote: remote?.name,
        canOpenPullRequest: remote !== undefined && (await hasGh(repository)),
        doubts: session.state === SessionState.ENDED ? doubtsAbout(session) : [],
        defaultMessage: joinWords(wordsOf(session)),
      };
    },

    async land(request) {
      await refuseFirstRelease(node, "landing");
      const session = await getSession(node, request.sessionId);
      const repository = await repositoryFor(place, session, request.folder);
      const options = {
        ...(await optionsOf(repository, request)),
        onPointOfNoReturn: () => void changingBranches.add(landing),
      };
      const landing: Promise<LandingOutcome> = repeatAfterBreak(node, () =>
        landSession(node.client, repository, session.sessionId, options),
      );
      return responseOf(await landing.finally(() => changingBranches.delete(landing)));
    },

    async finish() {
      await Promise.allSettled(changingBranches);
    },
  };
}

function hasGh(repository: Repository): Promise<boolean> {
  return requireGh(repository).then(
    () => true,
    () => false,
  );
}

async function optionsOf(
  repository: Repository,
  { way, result, message, force, branch, remote: planned }: LandRunRequest,
): Promise<LandOptions> {
  if (!(way in LandingWay)) throw refusal("INVALID_REQUEST", `way: ${way} is no way to land`);
  if (result !== "" && !isCommitId(result))
    throw refusal("INVALID_REQUEST", "result: give a commit's full id");
  const pullRequest = way === LandingWay.PULL_REQUEST;
  const remote =
    pullRequest || way === LandingWay.PUSH
      ? await remoteToPushTo(repository, planned || undefined)
      : undefined;
  if (pullRequest) await requireGh(repository);
  return {
    squash: way === LandingWay.SQUASH,
    remote,
    pullRequest,
    force,
    plannedBranch: branch || undefined,
    reviewed: result || undefined,
    message: message.trim() === "" ? undefined : message,
  };
}

const statuses: Record<LandingOutcome["status"], LandingStatus> = {
  landed: LandingStatus.LANDED,
  already_landed: LandingStatus.ALREADY_LANDED,
  conflict: LandingStatus.CONFLICT,
  empty: LandingStatus.EMPTY,
};

function responseOf(outcome: LandingOutcome): LandRunResponse {
  const conflicts = outcome.status === "conflict" ? outcome.paths : [];
  return create(LandRunResponseSchema, { ...outcome, status: statuses[outcome.status], conflicts });
}
