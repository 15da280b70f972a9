import { create } from "@bufbuild/protobuf";
import { type Launch, LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { Created, Resumed } from "../../../gen/jaah/store/v1/records_pb.js";
import { withAdditions } from "../../shared/launch/additions.js";
import { withChanges } from "../../shared/launch/changes.js";
import type { State } from "../session/state.js";

/** The first launch, with what all resumes up to this one have changed and what this one adds. */
export function launchAfter({ launch = create(LaunchSchema) }: Created, resume: Resumed | undefined): Launch {
  return withAdditions(withChanges(launch, resume?.allChanges), resume);
}

/** The launch in force: that of the last resume, with the destinations that a person has allowed for the session. */
export function currentLaunch(state: State, created: Created, lastResume: Resumed | undefined): Launch {
  const launch = launchAfter(created, lastResume);
  return { ...launch, allowHost: [...launch.allowHost, ...(state.allowedHosts ?? [])] };
}
