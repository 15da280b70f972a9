import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { isIP, type Socket } from "node:net";
import { loadBundle } from "../../../services/shared/base/installation.js";
import type { Environment } from "../../../services/shared/launch/environment.js";
import type { Endpoint, OutboundProxy } from "./proxy-choice.js";

/** Makes a connection to a proxy lead on to the target. With `addresses`, its name is not looked up here. */
export type Tunnel = (socket: Socket, target: Endpoint, addresses?: string[]) => Promise<void>;

export function proxyCredentials({ user, password }: OutboundProxy): Record<string, string> {
  if (user === "" && password === "") return {};
  return { "proxy-authorization": `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` };
}

export function httpTunnel(proxy: OutboundProxy): Tunnel {
  return async (socket, { host, port }) => {
    const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
    const headers = { host: path, connection: "keep-alive", ...proxyCredentials(proxy) };
    const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
    const [{ statusCode = 0 }, , head] = (await once(asking, "connect")) as [IncomingMessage, Socket, Buffer];
    if (statusCode < 200 || statusCode > 299)
      throw new Error(`it refused the tunnel with status ${statusCode}`);
    // A server that speaks first, as SSH does, may have its greeting in the proxy's packet.
    socket.unshift(head);
  };
}

export function leavesNamesToClient({ scheme }: OutboundProxy): boolean {
  return scheme === "socks" || scheme === "socks4" || scheme === "socks5";
}

function loadSocks(): typeof import("./outbound-proxy.js") {
  return loadBundle("outbound-proxy");
}

/** For a host that makes its tunnels only after its agent has started. */
export function preloadTunnels(env: Environment): void {
  if (Object.entries(env).some(([name, value]) => /_proxy$/i.test(name) && /^\s*socks/i.test(value)))
    loadSocks();
}

export function socksTunnel(proxy: OutboundProxy): Tunnel {
  const { scheme, host, port, user, password } = proxy;
  const { SocksClient } = loadSocks();
  const type = scheme.startsWith("socks5") ? 5 : 4;

  async function addressOf(name: string, addresses: string[] | undefined): Promise<string> {
    if (addresses === undefined) return (await lookup(name, { family: type === 4 ? 4 : 0 })).address;
    const address = addresses.find((one) => type === 5 || isIP(one) === 4);
    if (address === undefined) throw new Error(`${name} has no address that ${scheme} can take`);
    return address;
  }

  return async (socket, target, addresses) => {
    const address = leavesNamesToClient(proxy) ? await addressOf(target.host, addresses) : target.host;
    await SocksClient.createConnection({
      command: "connect",
      proxy: { type, host, port, userId: user, password },
      destination: { host: address, port: target.port },
      existing_socket: socket,
    });
  };
}
