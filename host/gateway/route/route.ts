import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext } from "node:tls";
import type { Clock } from "../../../services/shared/base/clock.js";
import { messageOf } from "../../../services/shared/base/errors.js";
import { limits } from "../../../services/shared/base/limits.js";
import type { Environment } from "../../../services/shared/launch/environment.js";
import { type Endpoint, endpointOf, type OutboundProxy, proxyFor } from "./proxy-choice.js";
import { trustOf } from "./trust.js";
import { httpTunnel, proxyCredentials, socksTunnel, type Tunnel } from "./tunnel.js";

/** The way to one origin. */
export interface Route {
  /** A connection that is ready for requests. The signal ends the attempt. */
  connect(signal: AbortSignal): Promise<Socket>;
  /** Set if the connection ends at a proxy that forwards requests. They need these headers, and the whole URL. */
  forwarding?: Record<string, string>;
}

/** As in curl. Probes keep a firewall from dropping a connection on which a model thinks in silence. */
export const socketOptions = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

/** Goes the way that curl goes with the same variables. */
export async function openRoute(base: URL, env: Environment, clock: Clock): Promise<Route> {
  const proxy = proxyFor(base, env);
  const isSecure = base.protocol === "https:";
  const trust = isSecure || proxy?.scheme === "https" ? await trustOf(env) : undefined;
  return routeTo({ clock, target: endpointOf(base), proxy, isSecure, isTunnel: isSecure, trust });
}

export interface RouteOptions {
  clock: Clock;
  target: Endpoint;
  proxy?: OutboundProxy;
  /** The route itself speaks TLS to the target. */
  isSecure: boolean;
  /** An HTTP proxy must pass the bytes on unread. */
  isTunnel: boolean;
  trust?: SecureContext;
  /** For a target that is resolved already, and must not be resolved again on this machine. */
  checked?: { addresses: string[]; dial(): Socket };
}

export function routeTo({ clock, target, proxy, isSecure, isTunnel, trust, checked }: RouteOptions): Route {
  const tunnel = proxy && tunnelOf(proxy, isTunnel);

  function dial(): Socket {
    const { host, port } = proxy ?? target;
    return proxy === undefined && checked ? checked.dial() : connect({ host, port, ...socketOptions });
  }

  async function throughProxy(first: Socket, via: OutboundProxy): Promise<Socket> {
    try {
      await connected(first);
      const socket = via.scheme === "https" ? await secure(first, via, trust) : first;
      await tunnel?.(socket, target, checked?.addresses);
      return socket;
    } catch (error) {
      throw new Error(`the proxy in ${via.variable} failed: ${messageOf(error)}`);
    }
  }

  return {
    async connect(signal: AbortSignal): Promise<Socket> {
      signal.throwIfAborted();
      const first = dial().on("error", () => {});
      const onAbort = (): void => void first.destroy(new Error("the gateway has closed"));
      const cancel = clock.after(limits.gatewayConnectMs, () =>
        first.destroy(new Error("the connection timed out")),
      );
      signal.addEventListener("abort", onAbort);
      try {
        const socket = await (proxy === undefined ? connected(first) : throughProxy(first, proxy));
        return isSecure ? await secure(socket, target, trust) : socket;
      } catch (error) {
        first.destroy();
        throw error;
      } finally {
        cancel();
        signal.removeEventListener("abort", onAbort);
      }
    },
    forwarding: proxy !== undefined && tunnel === undefined ? proxyCredentials(proxy) : undefined,
  };
}

function tunnelOf(proxy: OutboundProxy, isTunnel: boolean): Tunnel | undefined {
  if (proxy.scheme.startsWith("socks")) return socksTunnel(proxy);
  return isTunnel ? httpTunnel(proxy) : undefined;
}

async function connected(socket: Socket): Promise<Socket> {
  await once(socket, "connect").catch((error: unknown) => {
    // With several addresses the error itself has no message.
    throw error instanceof AggregateError ? new Error(error.errors.map(messageOf).join(", ")) : error;
  });
  return socket;
}

async function secure(socket: Socket, { host }: Endpoint, secureContext?: SecureContext): Promise<Socket> {
  const secured = connectTls({
    socket,
    host,
    servername: isIP(host) === 0 ? host : undefined,
    secureContext,
  });
  await once(
    secured.on("error", () => socket.destroy()),
    "secureConnect",
  );
  return secured;
}
