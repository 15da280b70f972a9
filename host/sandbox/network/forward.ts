// Sends one checked request on. Each has a connection of its own, so no later one can ride on its check.
import {
  type ClientRequest,
  request as httpRequest,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { endToEndHeaders, hasBody, rawHead, type Target } from "./messages.js";
import type { Connected } from "./outlet.js";
import { endWithReply, sendReply, unreachableReply } from "./replies.js";
import { splice } from "./splice.js";

export interface Passage {
  request: IncomingMessage;
  target: Target;
  upstream: Connected;
}

export function forwardRequest(passage: Passage, response: ServerResponse): void {
  const { request, target, upstream } = passage;
  const outgoing = send(passage, ["Connection", "close"]);
  const fail = (error: unknown): void => sendReply(response, unreachableReply(target.destination, error));
  let isAnswered = false;
  outgoing.on("error", (error) => isAnswered || fail(error));
  // A server may answer before it has read the body, and the client's next request lies behind that.
  outgoing.once("close", () => request.unpipe(outgoing).resume());
  outgoing.once("upgrade", () => fail("it switched protocols unasked"));
  outgoing.once("response", (reply) => {
    isAnswered = true;
    const problem = problemOf(reply, upstream);
    if (problem !== undefined) return fail(problem);
    // Once Node has seen the length, it recodes a Content-Disposition, and throws at a name that is not Latin-1.
    const length = reply.headers["content-length"];
    const headers = endToEndHeaders(reply, ["transfer-encoding", "content-length"]);
    if (length !== undefined) headers.push("Content-Length", length);
    try {
      response.writeHead(reply.statusCode ?? 0, phraseOf(reply), headers).flushHeaders();
    } catch {
      // A header that Node read and will not write. The response is past mending by then.
      return void response.destroy();
    }
    pipeline(reply, response, () => {});
  });
  request.pipe(outgoing);
}

/** The client's further bytes pass only once the server has agreed to another protocol. */
export function forwardUpgrade(passage: Passage, client: Socket): void {
  const { request, target, upstream } = passage;
  const outgoing = send(passage, ["Connection", "Upgrade", "Upgrade", request.headers.upgrade ?? ""]);
  const statusLine = (reply: IncomingMessage): string => `HTTP/1.1 ${reply.statusCode} ${phraseOf(reply)}`;
  const fail = (error: unknown): void => endWithReply(client, unreachableReply(target.destination, error));
  const abandon = (): void => void upstream.socket.destroy();
  let isAnswered = false;
  client.once("close", abandon);
  outgoing.on("error", (error) => isAnswered || fail(error));
  outgoing.once("upgrade", (reply, socket, head) => {
    isAnswered = true;
    client.off("close", abandon).write(Buffer.concat([rawHead(statusLine(reply), reply.rawHeaders), head]));
    splice(client, socket);
  });
  outgoing.once("response", (reply) => {
    isAnswered = true;
    const problem = problemOf(reply, upstream);
    if (problem !== undefined) return fail(problem);
    const headers = [...endToEndHeaders(reply, ["transfer-encoding"]), "Connection", "close"];
    client.resume().write(rawHead(statusLine(reply), headers));
    pipeline(reply, client, () => {});
  });
  outgoing.end();
}

function send({ request, target, upstream }: Passage, connectionHeaders: string[]): ClientRequest {
  const { socket, forwarding } = upstream;
  // Node would send an empty chunked body, which some servers refuse.
  const needsLength = !hasBody(request) && !/^(GET|HEAD|DELETE|OPTIONS)$/.test(request.method ?? "");
  return httpRequest({
    method: request.method,
    path: forwarding ? `http://${target.host}${target.path}` : target.path,
    headers: [
      ...["Host", target.host],
      ...endToEndHeaders(request, needsLength ? ["host", "content-length"] : ["host"]),
      ...(needsLength ? ["Content-Length", "0"] : []),
      ...Object.entries(forwarding ?? {}).flat(),
      ...connectionHeaders,
    ],
    createConnection: () => socket,
  });
}

function problemOf({ statusCode = 0 }: IncomingMessage, { forwarding }: Connected): string | undefined {
  // Its page may quote the credentials, and the client has none to offer.
  if (forwarding && statusCode === 407) return "the user's own proxy refused its credentials (407)";
  return statusCode < 200 ? `it answered with the status ${statusCode}` : undefined;
}

/** Node reads phrases that it refuses to write. */
function phraseOf({ statusMessage = "" }: IncomingMessage): string {
  return statusMessage.replace(/[^ -~]/g, "");
}
