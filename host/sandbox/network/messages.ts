// Reads a client's request, and words it and its response for the next hop.
import type { IncomingMessage } from "node:http";
import {
  authorityOf,
  type Destination,
  parseDestination,
} from "../../../services/shared/sandbox/destination.js";

export interface Target {
  scheme: "http" | "https";
  destination: Destination;
  /** The checked destination as a Host header. */
  host: string;
  /** As the client wrote it. */
  path: string;
}

const hopByHop = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

/** A client may not have these dropped: the next hop would read its body as a further, unchecked request. */
const framing = ["content-length", "transfer-encoding"];

/** Undefined unless the request has a whole URL. */
export function targetOf({ method, url = "" }: Pick<IncomingMessage, "method" | "url">): Target | undefined {
  // The user's own proxy would echo the password that it was sent.
  if (method === "TRACE") return undefined;
  const [, named, authority = "", rest = ""] = /^(https?):\/\/([^/?#]*)([^#]*)/i.exec(url) ?? [];
  const scheme = named?.toLowerCase() === "https" ? "https" : "http";
  const defaultPort = scheme === "https" ? 443 : 80;
  const destination = parseDestination(authority, defaultPort);
  if (destination === undefined) return undefined;
  const host = authorityOf(destination).replace(new RegExp(`:${defaultPort}$`), "");
  return { scheme, destination, host, path: rest.startsWith("/") ? rest : `/${rest}` };
}

/** Names and values by turns, as in `rawHeaders`. */
export function withoutHeaders(rawHeaders: string[], isDropped: (name: string) => boolean): string[] {
  return rawHeaders.filter((_, index) => !isDropped((rawHeaders[index - (index % 2)] ?? "").toLowerCase()));
}

/** A message's headers, without those that belong to one connection and those named in `dropped`. */
export function endToEndHeaders(
  { rawHeaders, headers }: Pick<IncomingMessage, "rawHeaders" | "headers">,
  dropped: string[],
): string[] {
  const named = (headers.connection ?? "").toLowerCase().split(/\s*,\s*/);
  return withoutHeaders(
    rawHeaders,
    (name) =>
      hopByHop.test(name) || dropped.includes(name) || (named.includes(name) && !framing.includes(name)),
  );
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers["transfer-encoding"] !== undefined || Number(headers["content-length"] ?? 0) > 0;
}

export function rawHead(firstLine: string, rawHeaders: string[]): Buffer {
  const lines = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return Buffer.from(`${firstLine}\r\n${lines.join("")}\r\n`, "latin1");
}
