// The one way from a sandbox to a destination: the guard, the journal, and then the dialler or the user's own proxy.
import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import type { Clock } from "../../../services/shared/base/clock.js";
import { limits } from "../../../services/shared/base/limits.js";
import type { Environment } from "../../../services/shared/launch/environment.js";
import { authorityOf, type Destination } from "../../../services/shared/sandbox/destination.js";
import { type OutboundProxy, proxyFor } from "../../gateway/route/proxy-choice.js";
import { routeTo } from "../../gateway/route/route.js";
import { trustOf } from "../../gateway/route/trust.js";
import { leavesNamesToClient } from "../../gateway/route/tunnel.js";
import { localhostNames } from "./addresses.js";
import type { Denied, Guard } from "./guard.js";
import type { Journal } from "./journal.js";
import type { Machine } from "./machine.js";

/** A tunnel carries the client's own bytes. The other two carry one request, which the host sends. */
export type Protocol = "tunnel" | "http" | "https";

export interface Connected {
  is: "connected";
  socket: Socket;
  /** Set if the connection ends at a proxy that forwards requests. They need these headers, and the whole URL. */
  forwarding?: Record<string, string>;
}

/** It throws if an allowed destination cannot be reached. `gaveUp` aborts when the client no longer waits for a person. */
export type Outlet = (
  destination: Destination,
  protocol: Protocol,
  gaveUp: AbortSignal,
) => Promise<Connected | Denied>;

export interface OutletOptions {
  clock: Clock;
  /** The run's variables as they are outside, for the user's proxy and authorities. */
  env: Environment;
  guard: Guard;
  journal: Journal;
  machine: Machine;
  closed: AbortSignal;
}

export function createOutlet({ clock, env, guard, journal, machine, closed }: OutletOptions): Outlet {
  let trust: Promise<SecureContext> | undefined;

  function proxyTo(destination: Destination, protocol: Protocol): OutboundProxy | undefined {
    if (localhostNames.includes(destination.host)) return undefined;
    // Some clients tunnel plain HTTP too.
    const isPlain = protocol === "http" || (protocol === "tunnel" && destination.port === 80);
    const url = (scheme: string): URL => new URL(`${scheme}://${authorityOf(destination)}`);
    return proxyFor(url(isPlain ? "http" : "https"), env);
  }

  async function resolve(destination: Destination, protocol: Protocol): Promise<string[]> {
    const proxy = proxyTo(destination, protocol);
    const found = machine.resolve(destination.host);
    if (proxy === undefined || leavesNamesToClient(proxy)) return found;
    // Behind a proxy, many a network resolves no outside name, or takes long to say so.
    return new Promise((settle) => {
      const cancel = clock.after(limits.networkProxiedLookupMs, () => settle([]));
      void found.then(settle, () => settle([])).finally(cancel);
    });
  }

  return async (destination, protocol, gaveUp) => {
    // A look-up that fails has carried the name out all the same, so it gets its event first.
    let lookupFailure: unknown;
    const lookUp = (): Promise<string[]> =>
      resolve(destination, protocol).catch((error: unknown) => {
        lookupFailure = error;
        return [];
      });
    const verdict = await guard.judge(destination, lookUp, gaveUp);
    journal.add(destination, verdict);
    if (verdict.is === "denied") return verdict;
    if (lookupFailure !== undefined) throw lookupFailure;

    const proxy = proxyTo(destination, protocol);
    const isSecure = protocol === "https";
    const needsTrust = isSecure || proxy?.scheme === "https";
    if (needsTrust) trust ??= trustOf(env);
    const route = routeTo({
      clock,
      target: destination,
      proxy,
      isSecure,
      isTunnel: protocol !== "http",
      trust: needsTrust ? await trust : undefined,
      checked: {
        addresses: verdict.addresses,
        dial: () => machine.dial(verdict.addresses, destination.port),
      },
    });
    return { is: "connected", socket: await route.connect(closed), forwarding: route.forwarding };
  };
}
