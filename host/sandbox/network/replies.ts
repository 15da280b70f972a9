// What the proxy itself says to a client.
import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { messageOf } from "../../../services/shared/base/errors.js";
import {
  allowHostFlag,
  authorityOf,
  type Destination,
} from "../../../services/shared/sandbox/destination.js";
import { whyDenied } from "../../../services/shared/sandbox/network-wording.js";
import type { Denied } from "./guard.js";
import { rawHead } from "./messages.js";

export interface Reply {
  status: number;
  /** Of a failed CONNECT, many clients show only this. */
  phrase: string;
  text: string;
}

export function refusalReply(destination: Destination, { reason }: Denied): Reply {
  const phrase = `The sandbox refused ${authorityOf(destination)}, as ${whyDenied(reason)}`;
  const flag = reason === "not_allowed" ? `, with ${allowHostFlag(destination)}` : "";
  const advice = `Only the person who runs you can allow it${flag}. Go on without it, or say that you need it.`;
  return { status: 403, phrase, text: `${phrase}.\n${advice}\n` };
}

export function unreachableReply(destination: Destination, error: unknown): Reply {
  const phrase = `The sandbox's proxy could not reach ${authorityOf(destination)}`;
  return { status: 502, phrase, text: `${phrase}: ${messageOf(error)}\n` };
}

export const badRequestReply: Reply = {
  status: 400,
  phrase: "Bad Request",
  text: "This is the sandbox's HTTP proxy. It takes CONNECT HOST:PORT, and any other method but TRACE with a whole http or https URL that names no user.\n",
};

function headersOf({ text }: Reply): string[] {
  return ["Content-Type", "text/plain; charset=utf-8", "Content-Length", String(Buffer.byteLength(text))];
}

export function sendReply(response: ServerResponse, reply: Reply): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(reply.status, reply.phrase, headersOf(reply)).end(reply.text);
}

/** For a connection that the HTTP server has handed over. */
export function endWithReply(client: Socket, reply: Reply): void {
  client.write(
    rawHead(`HTTP/1.1 ${reply.status} ${reply.phrase}`, [...headersOf(reply), "Connection", "close"]),
  );
  // Unread bytes would turn the close into a reset, which can overtake the reply.
  client.resume().end(reply.text);
}
