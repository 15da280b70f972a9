import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponse } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { OnDenied } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import type { Profile } from "../../../services/shared/agents/profile/profile.js";
import type { Clock } from "../../../services/shared/base/clock.js";
import { lowestPort } from "../../../services/shared/launch/check-sandbox.js";
import type { Environment } from "../../../services/shared/launch/environment.js";
import type { Normaliser } from "../../events/normaliser.js";
import { preloadTunnels } from "../../gateway/route/tunnel.js";
import type { HeldRequests } from "../../link/held-requests.js";
import { runEnvironment } from "../../process/agent-plan.js";
import { createAllowList } from "./allow-list.js";
import { allowedHostsOf } from "./allowed-hosts.js";
import { type AskerOptions, createAsker } from "./asker.js";
import { createGuard } from "./guard.js";
import { createJournal } from "./journal.js";
import { type Machine, thisMachine } from "./machine.js";
import { createOutlet, type Outlet } from "./outlet.js";
import { createProxy } from "./proxy.js";
import { hangUpOf, splice } from "./splice.js";
import { withProxyVariables } from "./variables.js";

export interface NetworkOptions extends Pick<AskerOptions, "takeLateAnswer"> {
  clock: Clock;
  launch: Launch;
  attachment: HostAttachResponse;
  profile: Profile;
  normaliser: Normaliser;
  held: HeldRequests;
}

/** A sandbox's ways out. It has only loopback, and the host accepts on ports there. */
export interface Network {
  /** The destinations in force. */
  allowHost: string[];
  /** What serves each port inside, of which the proxy's is always one. A socket stays half open until its server ends it. */
  ports: ReadonlyMap<number, (socket: Socket) => void>;
  /** What its user should know at the start. */
  notes: string[];
  /** A program's variables, with those that lead it to the proxy. */
  environment(env: Environment): Environment;
  /** Gives notes for the attempt's end. */
  close(): string[];
}

/** Above the ports that the kernel hands out, and those that development servers like. */
const firstProxyPort = 61_000;

export function openNetwork(options: NetworkOptions, machine: Machine = thisMachine): Network {
  const { clock, launch, attachment, profile, normaliser, held, takeLateAnswer } = options;
  const allowHost = allowedHostsOf(launch, attachment, profile);
  const list = createAllowList([...allowHost, ...launch.allowPort.map((port) => `localhost:${port}`)]);
  const ask =
    launch.onDenied === OnDenied.ASK
      ? createAsker({ clock, held, takeLateAnswer, onAllowedForSession: list.add })
      : undefined;
  const guard = createGuard({ list, ownAddresses: machine.ownAddresses, ask });
  const journal = createJournal(normaliser);
  const closing = new AbortController();
  // Each connection that is being made listens.
  setMaxListeners(0, closing.signal);
  const env = runEnvironment(attachment, launch);
  preloadTunnels(env);
  const outlet = createOutlet({ clock, env, guard, journal, machine, closed: closing.signal });

  // Clients go past the proxy for these, so each must be there on the sandbox's own loopback.
  const brought = list.localhostPorts().filter((port) => port >= lowestPort);
  const ports = new Map(brought.map((port) => [port, bridgeTo(port, outlet)]));
  let proxyPort = firstProxyPort;
  while (ports.has(proxyPort)) proxyPort++;
  ports.set(proxyPort, createProxy(outlet, journal));

  return {
    allowHost,
    ports,
    notes: lowPortNotes(list.localhostPorts().filter((port) => port < lowestPort)),
    environment: (programEnv) => withProxyVariables(programEnv, proxyPort),
    close(): string[] {
      closing.abort();
      return journal.notes();
    },
  };
}

function bridgeTo(port: number, outlet: Outlet): (client: Socket) => void {
  return (client) =>
    void outlet({ host: "localhost", port }, "tunnel", hangUpOf(client)).then(
      (upstream) => (upstream.is === "connected" ? splice(client, upstream.socket) : client.destroy()),
      // The nearest thing to the refusal that the client would have met outside.
      () => client.destroyed || client.resetAndDestroy(),
    );
}

function lowPortNotes(ports: number[]): string[] {
  if (ports.length === 0) return [];
  return [
    `The node's loopback port ${ports.join(" and ")} cannot be brought inside, as it is below ${lowestPort}. ` +
      "Only a client that is told to take the proxy reaches it, as with curl --noproxy ''.",
  ];
}
