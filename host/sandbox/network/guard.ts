// Decides whether a destination may be reached, and at which addresses.
import { type Destination, isAddress } from "../../../services/shared/sandbox/destination.js";
import type { AllowedReason, DeniedReason } from "../../../services/shared/sandbox/network-wording.js";
import { type AddressKind, kindOf, localhostAddresses } from "./addresses.js";
import type { AllowList } from "./allow-list.js";
import type { Asker } from "./asker.js";

export interface Allowed {
  is: "allowed";
  reason: AllowedReason;
  /** The only ones that may be dialled. None if the resolver gave none. */
  addresses: string[];
}

export interface Denied {
  is: "denied";
  reason: DeniedReason;
  /** The address that was in the way, if the name was not. */
  address?: string;
}

export type Verdict = Allowed | Denied;

/** Gives addresses in their parsed form. */
export type Resolve = (name: string) => Promise<string[]>;

export interface GuardOptions {
  list: AllowList;
  ownAddresses(): string[];
  /** Without it, nobody is asked. */
  ask?: Asker;
}

export interface Guard {
  /** `gaveUp` aborts when the client no longer waits. */
  judge(destination: Destination, resolve: Resolve, gaveUp: AbortSignal): Promise<Verdict>;
}

const cautions: Partial<Record<AddressKind, string>> = {
  loopback: "It is on the node's own loopback, outside the sandbox.",
  own: "It is an address of the node itself.",
  private: "It is an address in a private network.",
};

export function createGuard({ list, ownAddresses, ask }: GuardOptions): Guard {
  const kind = (address: string): AddressKind => kindOf(address, ownAddresses());

  /** A look-up carries a name out to whoever serves its domain, so nothing is resolved here. */
  async function permit(destination: Destination, gaveUp: AbortSignal): Promise<AllowedReason | Denied> {
    if (list.has(destination)) return "listed";
    const [literal] = literalAddresses(destination.host);
    const literalKind = literal === undefined ? "public" : kind(literal);
    if (literalKind === "linkLocal") return { is: "denied", reason: "link_local" };
    if (ask === undefined || literalKind === "reserved") return { is: "denied", reason: "not_allowed" };
    const answer = await ask(destination, cautions[literalKind], gaveUp);
    if (answer === "once" || answer === "session") return answer;
    return { is: "denied", reason: answer === "no" ? "declined" : answer };
  }

  return {
    async judge(destination, resolve, gaveUp): Promise<Verdict> {
      const { host, port } = destination;
      const reason = await permit(destination, gaveUp);
      if (typeof reason !== "string") return reason;
      const literals = literalAddresses(host);
      // A person who allowed an address was told what it is. One who allowed a name was not.
      if (literals.length > 0 && reason !== "listed") return { is: "allowed", reason, addresses: literals };

      const found = literals.length > 0 ? literals : await resolve(host);
      const addresses = found.filter((one) => list.has({ host: one, port }) || kind(one) === "public");
      const [address] = found;
      if (address === undefined || addresses.length > 0) return { is: "allowed", reason, addresses };
      return {
        is: "denied",
        reason: kind(address) === "linkLocal" ? "link_local" : "private_address",
        address,
      };
    },
  };
}

function literalAddresses(host: string): string[] {
  if (host === "localhost") return localhostAddresses;
  return isAddress(host) ? [host] : [];
}
