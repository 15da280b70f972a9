// A host and a port, in the one form in which they are compared, dialled and shown.

export interface Destination {
  /** Lower-case ASCII with no final dot. An address is canonical, has no brackets, and is IPv4 if it can be. */
  host: string;
  port: number;
}

const longestName = 253;
const label = /^[a-z\d_][a-z\d_-]{0,62}$/;
const mappedIpv4 = /^::ffff:([\da-f]{1,4}):([\da-f]{1,4})$/;

/** Reads a host as a URL does, so `0x7f.1` is 127.0.0.1. Undefined if the text is anything more than a host. */
export function parseHost(text: string): string | undefined {
  // URL would take these for the end of the host, decode them or drop them.
  if (/[\s\p{C}/\\?#@%]/u.test(text)) return undefined;
  const bracketed = text.includes(":") && !/^\[.*\]$/.test(text) ? `[${text}]` : text;
  if (!URL.canParse(`http://${bracketed}`)) return undefined;
  const { hostname } = new URL(`http://${bracketed}`);
  if (hostname.startsWith("[")) return unmapped(hostname.slice(1, -1));
  const name = hostname.replace(/\.$/, "");
  return name.length <= longestName && name.split(".").every((part) => label.test(part)) ? name : undefined;
}

function unmapped(ipv6: string): string {
  const halves = mappedIpv4.exec(ipv6)?.slice(1);
  if (halves === undefined) return ipv6;
  const numbers = halves.map((half) => Number.parseInt(half, 16));
  return numbers.flatMap((number) => [number >> 8, number & 0xff]).join(".");
}

/** Takes a parsed host. */
export function isAddress(host: string): boolean {
  return host.includes(":") || /^(\d+\.){3}\d+$/.test(host);
}

export function parsePort(text: string): number | undefined {
  const port = /^\d{1,5}$/.test(text) ? Number(text) : 0;
  return port >= 1 && port <= 65_535 ? port : undefined;
}

/** An IPv6 address has a port only behind brackets. */
export function splitAuthority(text: string): { host: string; port?: string } {
  const [, host = text, port] = /^(\[[^\]]*\]|[^:]*):([^:]*)$/.exec(text) ?? [];
  return { host, port };
}

/** Reads `HOST[:PORT]`. */
export function parseDestination(authority: string, defaultPort?: number): Destination | undefined {
  const given = splitAuthority(authority);
  const host = parseHost(given.host);
  const port = given.port === undefined ? defaultPort : parsePort(given.port);
  return host === undefined || port === undefined ? undefined : { host, port };
}

/** Undefined for anything but an HTTP or HTTPS URL. */
export function destinationOfUrl(text: string): Destination | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") return undefined;
  return parseDestination(url.host, url.protocol === "https:" ? 443 : 80);
}

/** `HOST:PORT`, which is also a value of `allow_host` for just this destination. */
export function authorityOf({ host, port }: Destination): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** As it is typed in a shell. */
export function allowHostFlag(destination: Destination): string {
  const authority = authorityOf(destination);
  return `--allow-host ${authority.startsWith("[") ? `'${authority}'` : authority}`;
}
