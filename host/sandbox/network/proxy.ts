// The HTTP proxy that a sandbox sees.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { limits } from "../../../services/shared/base/limits.js";
import { type Destination, parseDestination } from "../../../services/shared/sandbox/destination.js";
import { forwardRequest, forwardUpgrade } from "./forward.js";
import type { Journal } from "./journal.js";
import { hasBody, rawHead, targetOf, withoutHeaders } from "./messages.js";
import type { Connected, Outlet, Protocol } from "./outlet.js";
import {
  badRequestReply,
  endWithReply,
  type Reply,
  refusalReply,
  sendReply,
  unreachableReply,
} from "./replies.js";
import { hangUpOf, splice } from "./splice.js";

/** Gives what serves a client's connection. */
export function createProxy(outlet: Outlet, journal: Journal): (client: Socket) => void {
  // An upload may be long, and so may the wait for a person.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, requireHostHeader: false });
  const unfinished = new WeakMap<Socket, Set<AbortController>>();

  function reach(
    destination: Destination,
    protocol: Protocol,
    gaveUp: AbortSignal,
  ): Promise<Connected | Reply> {
    return outlet(destination, protocol, gaveUp).then(
      (result) => (result.is === "denied" ? refusalReply(destination, result) : result),
      (error: unknown) => unreachableReply(destination, error),
    );
  }

  function badRequest(): Reply {
    journal.add({ host: "", port: 0 }, { is: "denied", reason: "bad_request" });
    return badRequestReply;
  }

  async function onConnect({ url = "" }: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    const destination = parseDestination(url);
    const upstream = destination ? await reach(destination, "tunnel", hangUpOf(client)) : badRequest();
    if ("status" in upstream) return endWithReply(client, upstream);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    upstream.socket.write(head);
    splice(client, upstream.socket);
  }

  async function onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = targetOf(request);
    if (target === undefined) return sendReply(response, badRequest());
    // Node reads on behind a request that waits, and each that it finds would get a connection.
    const others = unfinished.get(request.socket) ?? new Set();
    if (others.size >= limits.networkPipelinedRequests) return void request.socket.destroy();
    const over = new AbortController();
    others.add(over);
    response.once("close", () => others.delete(over) && over.abort());

    const upstream = await reach(target.destination, target.scheme, over.signal);
    if ("status" in upstream) return sendReply(response, upstream);
    if (over.signal.aborted) return void upstream.socket.destroy();
    over.signal.addEventListener("abort", () => upstream.socket.destroy());
    forwardRequest({ request, target, upstream }, response);
  }

  async function onUpgrade(request: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    client.unshift(head);
    if (hasBody(request)) return declineUpgrade(request, client);
    const target = targetOf(request);
    if (target === undefined) return endWithReply(client, badRequest());
    const upstream = await reach(target.destination, target.scheme, hangUpOf(client));
    if ("status" in upstream) return endWithReply(client, upstream);
    if (client.destroyed) return void upstream.socket.destroy();
    forwardUpgrade({ request, target, upstream }, client);
  }

  /** Node parses no body of an upgrade, such as Java's offer of HTTP/2. So it reads the request anew, without the offer. */
  function declineUpgrade({ method, url, httpVersion, rawHeaders }: IncomingMessage, client: Socket): void {
    const headers = withoutHeaders(rawHeaders, (name) => name === "upgrade");
    client.unshift(rawHead(`${method} ${url} HTTP/${httpVersion}`, headers));
    server.emit("connection", client);
  }

  /** Nothing that a client sends may end the host. */
  function guarded<Rest extends unknown[]>(
    serve: (request: IncomingMessage, ...rest: Rest) => Promise<void>,
  ) {
    return (request: IncomingMessage, ...rest: Rest): void =>
      void serve(request, ...rest).catch(() => request.socket.destroy());
  }

  server
    .on("connect", guarded(onConnect))
    .on("request", guarded(onRequest))
    .on("upgrade", guarded(onUpgrade));
  return (client) => {
    const requests = new Set<AbortController>();
    unfinished.set(client, requests);
    // A response that waits behind another hears nothing of its connection's end.
    client.once("close", () => {
      for (const over of requests) over.abort();
    });
    server.emit("connection", client);
  };
}
