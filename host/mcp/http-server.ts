// MCP's Streamable HTTP transport, with no sessions and no streams: each POST gets its whole answer as JSON.

import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { stringAt } from "../../services/shared/base/json.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Loopback } from "../../services/shared/linux/loopback.js";
import {
  errorCodes,
  protocolVersions,
  type Reply,
  rejection,
  replyTo,
  type ToolHandlers,
} from "./messages.js";

const path = "/mcp";

export interface ControlServer {
  url: string;
  close(): void;
}

interface Answer {
  status: number;
  body?: Reply | Reply[];
}

/** Serves the `control` tools on loopback, to the processes of the run. */
export async function startControlServer(handlers: ToolHandlers, loopback: Loopback): Promise<ControlServer> {
  const admitted = new WeakSet<Socket>();
  let inFlight = 0;

  async function answer(request: IncomingMessage): Promise<Answer> {
    if (!admitted.has(request.socket) && !loopback.admits(request.socket)) {
      return refusal(403, "only the processes of this run are served");
    }
    admitted.add(request.socket);
    // A browser that the agent drives is a descendant too, and the pages that it shows must not call.
    const { origin = ownOrigin } = request.headers;
    if (origin !== ownOrigin) return refusal(403, "no web page is served");
    if (request.url !== path) return refusal(404, `the only path is ${path}`);
    if (request.method !== "POST") return refusal(405, "only POST is served");
    if (inFlight >= limits.controlRequestsInFlight)
      return refusal(429, `${inFlight} requests are in flight already`);
    inFlight++;
    try {
      return await answerPost(handlers, request);
    } finally {
      inFlight--;
    }
  }

  // A client keeps its connection between turns, which may be hours apart.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request)
      .then((answered) => send(response, answered))
      .catch(() => response.destroy());
  });
  const ownOrigin = `http://127.0.0.1:${await loopback.listen(server)}`;
  return { url: ownOrigin + path, close: () => server.close().closeAllConnections() };
}

async function answerPost(handlers: ToolHandlers, request: IncomingMessage): Promise<Answer> {
  const text = await readBody(request);
  if (text === undefined)
    return refusal(413, `the body is larger than the limit of ${limits.controlBodyBytes} bytes`);
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    return { status: 400, body: rejection(errorCodes.parseError, "the body is no JSON") };
  }
  const version = request.headers["mcp-protocol-version"];
  const isAgreed = version === undefined || protocolVersions.includes(String(version));
  if (!isAgreed && stringAt(body, "method") !== "initialize") {
    return refusal(400, `MCP-Protocol-Version must be one of ${protocolVersions.join(", ")}`);
  }
  if (Array.isArray(body)) return answerBatch(handlers, body);
  const reply = await replyTo(handlers, body);
  if (reply === undefined) return { status: 202 };
  return { status: reply.id === null ? 400 : 200, body: reply };
}

/** Version 2025-03-26 has batches. */
async function answerBatch(handlers: ToolHandlers, messages: unknown[]): Promise<Answer> {
  if (messages.length === 0 || messages.length > limits.controlRequestsInFlight) {
    return refusal(400, `a batch has from 1 to ${limits.controlRequestsInFlight} messages`);
  }
  const replies: Reply[] = [];
  for (const message of messages) {
    const reply = await replyTo(handlers, message);
    if (reply !== undefined) replies.push(reply);
  }
  return replies.length === 0 ? { status: 202 } : { status: 200, body: replies };
}

/** Undefined past the limit. The rest is read and dropped, as a client that is still sending would miss the refusal. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  if (Number(request.headers["content-length"]) > limits.controlBodyBytes) {
    request.resume();
    return undefined;
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= limits.controlBodyBytes) chunks.push(chunk);
  }
  return bytes > limits.controlBodyBytes ? undefined : Buffer.concat(chunks).toString();
}

function refusal(status: number, reason: string): Answer {
  return { status, body: rejection(errorCodes.invalidRequest, reason) };
}

function send(response: ServerResponse, { status, body }: Answer): void {
  response.statusCode = status;
  if (status === 403) response.setHeader("connection", "close");
  if (status === 405) response.setHeader("allow", "POST");
  if (body !== undefined) response.setHeader("content-type", "application/json");
  response.end(body && JSON.stringify(body));
}
