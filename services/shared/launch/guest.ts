// A launch whose hosts run in a guest: a container, a virtual machine, or whatever else a launcher makes.

import { join } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { limits } from "../base/limits.js";
import { sandboxKeysIn } from "./check-sandbox.js";
import { need } from "./invalid.js";

/** The header in which a host sends its secret. */
export const hostSecretHeader = "jaah-host-secret";

export function hasGuest({ launcher, container }: { launcher?: string; container?: string }): boolean {
  return Boolean(launcher || container);
}

/** The agent is in a sandbox or a guest. What it writes is not trusted, and the service reads that in a sandbox. */
export function isConfined(launch: { sandbox?: boolean; launcher?: string; container?: string }): boolean {
  return launch.sandbox === true || hasGuest(launch);
}

/** The part of a session's work folder that a guest gets. The rest holds what the service must be able to trust. */
export function guestFolderOf(workDir: string): string {
  return join(workDir, "guest");
}

export function checkGuest(launch: Launch): void {
  if (!hasGuest(launch)) return;
  const { launcher, container } = launch;
  need(!(launcher && container), "launcher", "give this or container, not both");
  need(
    Buffer.byteLength(launcher + container) <= limits.labelBytes,
    launcher ? "launcher" : "container",
    `is longer than the limit of ${limits.labelBytes} bytes`,
  );
  // An engine would take a name that starts with a dash for a flag.
  need(/^([\w/][!-~]*)?$/.test(container), "container", "must be the name of an image, such as debian:12");
  need(
    !launch.sandbox,
    "sandbox",
    "cannot be made in a container or under a launcher; choose one of the two",
  );
  const [sandboxKey = ""] = sandboxKeysIn(launch);
  need(
    sandboxKey === "",
    sandboxKey,
    "is for a sandbox; give a container's engine or a launcher its own flags",
  );
  need(!launch.recordPath, "record_path", "a host in a container or under a launcher cannot write there");
}
