import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { chmodSync, chownSync, rmSync } from "node:fs";
import { createServer as createHttp1Server } from "node:http";
import { createServer as createHttp2Server, createSecureServer } from "node:http2";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { type ConnectRouter, createContextValues, type Interceptor } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { limits } from "../../shared/base/limits.js";
import { shortSocketPath } from "../../shared/linux/socket-path.js";
import { allowanceOf, trackArrivals } from "./arrivals.js";
import { type Caller, callerKey, type Identify, identifyTlsPeer } from "./caller.js";

type Handler = ReturnType<typeof connectNodeAdapter>;
type Request = Parameters<Handler>[0];

export interface Routing {
  routes(router: ConnectRouter): void;
  interceptor: Interceptor;
}

export interface Listener {
  address: string;
  close(): void;
}

/** In MB. Node's default of 10 fails large calls that overlap. */
const maxSessionMemory = 512;

/** HTTP/2 hides the socket behind a proxy that passes properties through, so the identity rides on one. */
const identity: unique symbol = Symbol("identity");
type Identified = Socket & { [identity]?: Identify };

/** Connect and gRPC clients both take this status for UNAVAILABLE, and call again. */
function refuse(response: Parameters<Handler>[1]): void {
  response.statusCode = 503;
  response.end();
}

function handlerFor({ routes, interceptor }: Routing): Handler {
  const callers = new WeakMap<Request, Caller>();
  const adapter = (readMaxBytes: number): Handler =>
    connectNodeAdapter({
      routes,
      readMaxBytes,
      interceptors: [interceptor],
      grpcWeb: false,
      // A misspelt key in a launch must not pass in silence.
      jsonOptions: { ignoreUnknownFields: false },
      // On a local socket, compressing costs more than it saves.
      compressMinBytes: Number.MAX_SAFE_INTEGER,
      contextValues: (request) =>
        createContextValues().set(callerKey, callers.get(request) ?? { role: "stranger" }),
    });
  const sizes = [limits.agentRequestBytes, limits.requestBytes, limits.hostRequestBytes];
  const adapters = new Map<number, Handler>(sizes.map((maxBytes) => [maxBytes, adapter(maxBytes)]));
  const admit = trackArrivals();

  return (request, response) => {
    try {
      const caller = (request.socket as Identified)[identity]?.(request) ?? { role: "stranger" };
      callers.set(request, caller);
      const allowance = allowanceOf(caller, request.url);
      if (admit(request, allowance)) adapters.get(allowance.maxBytes)?.(request, response);
      else refuse(response);
    } catch {
      // /proc could not be read, or the request has no usable address. The client sees a break, and may retry.
      request.destroy();
    }
  };
}

export interface UnixListener extends Listener {
  /** Closes it, and its connections too. */
  drop(): void;
  isConnected(): boolean;
}

export interface UnixOptions extends Routing {
  path: string;
  mode: number;
  uid?: number;
  gid?: number;
  /** Further connections are dropped. */
  maxConnections?: number;
  identify(socket: Socket): Identify;
}

/** Serves HTTP/2 and HTTP/1.1 on one socket. The caller must hold the folder's lock, as a stale socket is removed. */
export async function listenUnix(options: UnixOptions): Promise<UnixListener> {
  const { path, mode, uid = -1, gid = -1, maxConnections, identify, ...routing } = options;
  const sockets = new Set<Socket>();
  const handler = handlerFor(routing);
  const http1 = createHttp1Server(handler);
  const http2 = createHttp2Server({ maxSessionMemory }, handler);

  const server = createServer((socket: Identified) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    socket.on("error", () => socket.destroy());
    socket.setTimeout(limits.callMs, () => socket.destroy());
    try {
      socket[identity] = identify(socket);
    } catch {
      socket.destroy();
    }
    // An HTTP/2 connection opens with the word PRI.
    const sniff = (): void => {
      const opening = socket.read(3) as Buffer | null;
      if (opening === null) return;
      socket.off("readable", sniff).setTimeout(0).unshift(opening);
      (opening.toString() === "PRI" ? http2 : http1).emit("connection", socket);
    };
    socket.on("readable", sniff);
  });

  if (maxConnections !== undefined) server.maxConnections = maxConnections;

  rmSync(path, { force: true });
  const short = shortSocketPath(path);
  server.once("close", short.release);
  await once(server.listen({ path: short.path, backlog: 4096 }), "listening");
  chownSync(path, uid, gid);
  chmodSync(path, mode);
  return {
    address: path,
    close: () => server.close(),
    isConnected: () => sockets.size > 0,
    drop(): void {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

export interface TlsOptions extends Routing {
  listen: { host: string; port: number };
  cert: Buffer;
  key: Buffer;
  clientCa: Buffer;
}

/** Only a client with a certificate from the CA gets past the handshake. */
export async function listenTls({ listen, cert, key, clientCa, ...routing }: TlsOptions): Promise<Listener> {
  try {
    // Node itself takes any bytes for a CA, and would then turn every client away in silence.
    new X509Certificate(clientCa);
  } catch {
    throw new Error("client_ca_file holds no certificate");
  }
  const mutual = { cert, key, ca: clientCa, requestCert: true, rejectUnauthorized: true };
  const settings = { ...mutual, allowHTTP1: true, maxSessionMemory, handshakeTimeout: limits.callMs };
  const server = createSecureServer(settings, handlerFor(routing));
  server.prependListener("secureConnection", (socket: TLSSocket & Identified) => {
    socket[identity] = identifyTlsPeer(socket);
  });
  return listenTcp(server, listen);
}

export async function listenTcp(server: Server, where: { host: string; port: number }): Promise<Listener> {
  await once(server.listen(where), "listening");
  const { address, family, port } = server.address() as AddressInfo;
  return {
    address: family === "IPv6" ? `[${address}]:${port}` : `${address}:${port}`,
    close: () => server.close(),
  };
}
