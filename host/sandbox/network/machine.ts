// The node's own resolver and sockets. Tests of the guard put others in their place.
import { lookup } from "node:dns/promises";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { limits } from "../../../services/shared/base/limits.js";
import { parseHost } from "../../../services/shared/sandbox/destination.js";
import { socketOptions } from "../../gateway/route/route.js";
import type { Resolve } from "./guard.js";

export interface Machine {
  resolve: Resolve;
  /** Begins a connection to whichever of the addresses answers. */
  dial(addresses: string[], port: number): Socket;
  ownAddresses(): string[];
}

export const thisMachine: Machine = {
  resolve: async (name) => parsedAddresses(await lookup(name, { all: true })),
  dial(addresses: string[], port: number): Socket {
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    // Node tries several addresses only for a name. This one is never looked up.
    const checked: LookupFunction = (_name, _options, reply) => process.nextTick(reply, null, found);
    return connect({
      ...socketOptions,
      host: "checked.invalid",
      port,
      lookup: checked,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: limits.networkAddressTryMs,
    });
  },
  ownAddresses: () => parsedAddresses(Object.values(networkInterfaces()).flatMap((list) => list ?? [])),
};

/** A link-local address may come with its interface. */
function parsedAddresses(found: { address: string }[]): string[] {
  return found.flatMap(({ address }) => parseHost(address.replace(/%.*/, "")) ?? []);
}
