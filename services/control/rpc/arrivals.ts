// Half a request holds its bytes in memory. So it may not wait for ever, and a caller that is not trusted has only a few.
import type { IncomingMessage } from "node:http";
import type { Http2ServerRequest } from "node:http2";
import { RuntimeService } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import type { Caller } from "./caller.js";

const appendPath = `/${RuntimeService.typeName}/${RuntimeService.method.eventsAppend.name}`;

/** How large a call may be, and with which others it shares how many places while it arrives. */
export interface Allowance {
  maxBytes: number;
  pool?: { name: string; places: number };
}

export function allowanceOf(caller: Caller, url: string | undefined): Allowance {
  const small = (name: string): Allowance => ({
    maxBytes: limits.agentRequestBytes,
    pool: { name, places: limits.arrivingCalls },
  });
  if (caller.role === "operator") return { maxBytes: limits.requestBytes };
  if (caller.role === "stranger") return small("strangers");
  const { sessionId, guest } = caller.host;
  if (caller.role === "agent") return small(`agent ${sessionId}`);
  if (guest === undefined) return { maxBytes: limits.hostRequestBytes };
  if (url !== appendPath) return small(`host ${sessionId}`);
  return { maxBytes: limits.hostRequestBytes, pool: { name: `batch ${sessionId}`, places: 1 } };
}

/** Gives a request its place until it has arrived. False if there is none. */
export type Admit = (request: IncomingMessage | Http2ServerRequest, allowance: Allowance) => boolean;

export function trackArrivals(): Admit {
  const taken = new Map<string, number>();

  function count(name: string, change: number): void {
    const places = (taken.get(name) ?? 0) + change;
    if (places === 0) taken.delete(name);
    else taken.set(name, places);
  }

  return (request, { pool }) => {
    // Only reflection keeps its request open, and the wait lane counts that.
    if (request.url?.startsWith("/grpc.reflection.")) return true;
    if (pool && (taken.get(pool.name) ?? 0) >= pool.places) return false;
    if (pool) count(pool.name, 1);
    const cancel = systemClock.after(limits.callMs, () => request.socket.destroy());
    function arrived(): void {
      request.off("end", arrived).off("close", arrived);
      cancel();
      if (pool) count(pool.name, -1);
    }
    request.on("end", arrived).on("close", arrived);
    return true;
  };
}
