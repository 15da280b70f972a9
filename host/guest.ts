// What differs for a host that a launcher has started: the node's programs and variables mean nothing there.
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { HostAttachResponse } from "../gen/jaah/runtime/v1/runtime_service_pb.js";
import { profileFor } from "../services/shared/agents/registry.js";
import { type Environment, modelKeyVariables } from "../services/shared/launch/environment.js";

/** Fills in what the service has left to the guest. */
export function inGuest(attachment: HostAttachResponse): HostAttachResponse {
  const { launch, workDir, customProfile, spoolKey } = attachment;
  const isShared = existsSync(workDir);
  mkdirSync(workDir, { recursive: true, mode: 0o700 });
  return {
    ...attachment,
    launch:
      launch?.argv.length === 0
        ? { ...launch, argv: profileFor(launch.provider, customProfile).command }
        : launch,
    callerEnv: guestEnvironment(),
    // A spool that the service cannot read would be lost, so without a key the host waits for a service.
    spoolKey: isShared ? spoolKey : new Uint8Array(),
  };
}

/** An image's variables set up its toolchain. The host's Node comes last on the PATH, for an image that has none. */
function guestEnvironment(): Environment {
  const isPassed = (name: string): boolean =>
    !modelKeyVariables.has(name) && name !== "MALLOC_MMAP_THRESHOLD_";
  const own = Object.entries(process.env).filter(([name]) => isPassed(name));
  const path = process.env.PATH || "/usr/local/bin:/usr/bin:/bin";
  return { ...(Object.fromEntries(own) as Environment), PATH: `${path}:${dirname(process.execPath)}` };
}
