import type { Socket } from "node:net";

/** Joins two connections, with backpressure. Each direction ends on its own, and a failure ends both. */
export function splice(client: Socket, upstream: Socket): void {
  if (client.destroyed || upstream.destroyed) {
    client.destroy();
    upstream.destroy();
    return;
  }
  upstream.allowHalfOpen = true;
  forward(client, upstream);
  forward(upstream, client);
}

function forward(from: Socket, to: Socket): void {
  from.on("error", () => {}).pipe(to);
  // After a clean end, the other side may still have bytes to write.
  from.once("close", () => (from.readableEnded ? to.destroySoon() : to.destroy()));
}

/** Aborts when a client hangs up, which it does not say in any other way while it waits. */
export function hangUpOf(client: Socket): AbortSignal {
  const hungUp = new AbortController();
  for (const event of ["end", "close"]) client.once(event, () => hungUp.abort());
  return hungUp.signal;
}
