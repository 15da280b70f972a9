import type { IncomingHttpHeaders } from "node:http";

/** Sent with every response. */
export const securityHeaders: Record<string, string> = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data: blob:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** Why a request is not meant for the console on this port, if it is not. Another `Host` is a sign of DNS rebinding. */
export function whyForeign({ host, origin }: IncomingHttpHeaders, port: number): string | undefined {
  const ownHosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (host === undefined || !ownHosts.includes(host))
    return `this console answers only as ${ownHosts.join(" or ")}; a tunnel needs the same port at both ends`;
  if (origin !== undefined && origin !== `http://${host}`) return "this console answers only its own page";
  return undefined;
}
