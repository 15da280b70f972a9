import { limits } from "../shared/base/limits.js";
import type { Parts } from "./parts.js";
import { identifyGuestPeer, type Runs } from "./rpc/caller.js";
import { listenUnix, type Routing, type UnixListener } from "./rpc/listeners.js";
import { createGuestLauncher } from "./supervisor/guest-launcher.js";
import type { Host, Hosts } from "./supervisor/hosts.js";
import { type Launchers, launchersOf } from "./supervisor/launcher.js";
import { createLocalLauncher } from "./supervisor/local-launcher.js";

/** Puts the two ways to have hosts together. `forRuns` is what a guest's own socket serves. */
export function wireLaunchers(parts: Parts, forRuns: Routing): { launchers: Launchers; runs: Runs } {
  const { hosts, hooks, runUser } = parts;

  // Whatever else the service starts acts for a run. A hook is the operator's, and may use `jaah` as they would.
  const kinshipOf: Hosts["kinshipOf"] = (peer) => {
    const kinship = hosts.kinshipOf(peer);
    return kinship.role === "stray" && hooks.hasStarted(peer) ? { role: "outsider" } : kinship;
  };

  function listen(host: Host, path: string): Promise<UnixListener> {
    return listenUnix({
      ...forRuns,
      ...runUser.identity,
      identify: (socket) => identifyGuestPeer(socket, runs, host),
      path,
      mode: 0o600,
      maxConnections: limits.guestConnections,
    });
  }

  const launchers = launchersOf(createLocalLauncher(parts), createGuestLauncher({ ...parts, listen }));
  const runs = { kinshipOf, launchers };
  return { launchers, runs };
}
