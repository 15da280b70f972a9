import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { isFirstRelease } from "../../shared/client/first-release.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { allowListed } from "../../shared/launch/environment.js";
import { resourceKeys } from "../../shared/launch/resources.js";
import { type Finding, ok, problem, warning } from "./finding.js";

/** The service makes a sandbox as it would for a run: as that user, and with `[sandbox]`. Nothing is stored. */
export async function sandboxFindings(
  node: NodeConnection,
  status: GetStatusResponse,
  isRemote: boolean,
): Promise<Finding[]> {
  // It would start the run.
  if (isFirstRelease(status)) return [];
  const launch = {
    sessionId: newId(),
    worktree: "/etc",
    argv: ["true"],
    prompt: "none",
    sandbox: true,
    readOnly: true,
    // Those of config.toml have a check of their own.
    limits: { unlimited: [...resourceKeys] },
  };
  const callerEnv = isRemote ? {} : allowListed(process.env);
  try {
    await node.client.startSession({ launch, callerEnv, validateOnly: true });
    return [ok("sandbox", status.sandboxRequired ? "works, and every run is in one" : "works")];
  } catch (error) {
    return [(status.sandboxRequired ? problem : warning)("sandbox", messageOf(error))];
  }
}
