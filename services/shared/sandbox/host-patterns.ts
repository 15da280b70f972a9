// The values of `allow_host`.
import { visibleLine } from "../base/terminal-text.js";
import { type Destination, isAddress, parseHost, parsePort, splitAuthority } from "./destination.js";
import { hostPresets } from "./host-presets.js";

export interface HostPattern {
  /** In its parsed form. */
  host: string;
  /** It stands for the names below `host`, at any depth, and not for `host` itself. */
  isWildcard: boolean;
  ports: number[];
}

const defaultPorts = [80, 443];

/** A top level, or a country's second level such as co.uk. */
const publicSuffix = /^([^.]+|(ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2})$/;

const shownLength = 100;

/** Why a value of `allow_host` is none, if it is none. */
export function hostPatternProblem(value: string): string | undefined {
  const pattern = hostPresets.has(value) ? undefined : readPattern(value);
  if (typeof pattern !== "string") return undefined;
  const shown = value.length > shownLength ? `${value.slice(0, shownLength).toWellFormed()}…` : value;
  return `${visibleLine(JSON.stringify(shown))} ${pattern}`;
}

/** What a value stands for. It throws if the value has a problem. */
export function parseHostPatterns(value: string): HostPattern[] {
  return (hostPresets.get(value) ?? [value]).map((text) => {
    const pattern = readPattern(text);
    if (typeof pattern === "string") throw new Error(`allow_host: ${hostPatternProblem(text)}`);
    return pattern;
  });
}

export function matchesPattern(pattern: HostPattern, { host, port }: Destination): boolean {
  const isNamed = pattern.isWildcard ? host.endsWith(`.${pattern.host}`) : host === pattern.host;
  return isNamed && pattern.ports.includes(port);
}

/** The pattern, or what is wrong with it. */
function readPattern(text: string): HostPattern | string {
  const problem = shapeProblem(text);
  if (problem !== undefined) return problem;
  const given = splitAuthority(text);
  const port = given.port === undefined ? undefined : parsePort(given.port);
  if (given.port !== undefined && port === undefined) return "needs one port from 1 to 65535 after its colon";

  const isWildcard = given.host.startsWith("*.");
  const name = isWildcard ? given.host.slice(2) : given.host;
  if (name === "*") return "would allow every host; name each one, or a domain as *.example.com";
  if (name.includes("*")) return "may have a * only as its whole first label, as in *.example.com";
  const host = parseHost(name);
  if (host === undefined)
    return "is no host name or IP address; write example.com, 10.0.0.5:8080 or [fd00::5]:8080";
  const pattern = { host, isWildcard, ports: port === undefined ? defaultPorts : [port] };
  return meaningProblem(pattern, port !== undefined) ?? pattern;
}

function shapeProblem(text: string): string | undefined {
  if (text === "") return "is empty; write a name such as example.com";
  if (/\p{C}/u.test(text)) return "holds a control character or an invisible one";
  if (/[\s,]/.test(text)) return "holds a space or a comma; give each host as a value of its own";
  if (text.includes("://")) return "is a URL; write only its host, and its port unless that is 80 or 443";
  if (/^[\d.:a-f[\]]+\/\d+$/i.test(text)) return "is a range of addresses; list each address";
  if (/[/\\?#]/.test(text)) return "has a path; a host is allowed as a whole, so write only its name";
  if (text.includes("@")) return "has a user; write only the host";
  if (text.startsWith(".")) return "starts with a dot; write *.example.com for the names below a domain";
  return undefined;
}

function meaningProblem({ host, isWildcard }: HostPattern, hasPort: boolean): string | undefined {
  if (isWildcard && isAddress(host)) return "has a * before an address; list each address";
  if (isWildcard && publicSuffix.test(host))
    return `would allow anyone's domain; name one, as in *.example.${host}`;
  if (host === "0.0.0.0" || host === "::")
    return "is no destination; for the node's loopback write localhost:PORT";
  // Most likely a slip of a preset's name, which would allow nothing that was meant.
  if (!hasPort && !/[.:]/.test(host) && host !== "localhost")
    return `is none of the presets ${[...hostPresets.keys()].join(", ")}; for a host of that name add its port`;
  return undefined;
}
