import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import { isFromDescendant } from "./tcp-peer.js";

/** The 127.0.0.1 at which the processes of a run reach one server of their host's. */
export interface Loopback {
  /** Gives the port. */
  listen(server: Server): Promise<number>;
  /** Whether a connection comes from the run. */
  admits(socket: Socket): boolean;
}

/** The machine's own, which every process shares. */
export const sharedLoopback: Loopback = {
  async listen(server: Server): Promise<number> {
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  },
  admits: isFromDescendant,
};
