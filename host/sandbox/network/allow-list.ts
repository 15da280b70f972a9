import type { Destination } from "../../../services/shared/sandbox/destination.js";
import { matchesPattern, parseHostPatterns } from "../../../services/shared/sandbox/host-patterns.js";
import { localhostAddresses, localhostNames } from "./addresses.js";

export interface AllowList {
  /** Whether a name or an address is listed with that port. */
  has(destination: Destination): boolean;
  add(value: string): void;
  /** The ports that are listed for `localhost` or one of its addresses. */
  localhostPorts(): number[];
}

/** It takes values of `allow_host`. */
export function createAllowList(values: string[]): AllowList {
  const patterns = values.flatMap(parseHostPatterns);
  return {
    has: ({ host, port }: Destination): boolean =>
      spellingsOf(host).some((one) =>
        patterns.some((pattern) => matchesPattern(pattern, { host: one, port })),
      ),
    add: (value: string): void => void patterns.push(...parseHostPatterns(value)),
    localhostPorts: (): number[] => [
      ...new Set(patterns.filter(({ host }) => localhostNames.includes(host)).flatMap(({ ports }) => ports)),
    ],
  };
}

function spellingsOf(host: string): string[] {
  if (host === "localhost") return localhostNames;
  return localhostAddresses.includes(host) ? [host, "localhost"] : [host];
}
