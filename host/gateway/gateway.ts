import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type Clock, within } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import { createRedactor } from "../../services/shared/base/redaction.js";
import type { Environment } from "../../services/shared/launch/environment.js";
import { type Loopback, sharedLoopback } from "../../services/shared/linux/loopback.js";
import { type CallMeter, createCallMeter } from "./call-meter.js";
import type { CallWatcher } from "./model-call.js";
import type { Dialect } from "./reading/dialect.js";
import { dialectOf } from "./reading/dialects.js";
import { refuse, refuseTunnel } from "./refusal.js";
import { relay } from "./relay.js";
import { requestHeaders, targetUrl } from "./rewrite.js";
import { connectUpstream } from "./upstream.js";

export interface GatewayOptions {
  clock: Clock;
  /** The one origin, with its path prefix, that ever gets the key. */
  baseUrl: string;
  /** `Authorization` means a bearer token. */
  keyHeader: string;
  key: string;
  /** The caller's variables, for its outbound proxy and CA settings. */
  env: Environment;
  watcher: CallWatcher;
  loopback?: Loopback;
}

export interface Gateway {
  /** What the agent uses in place of `baseUrl`. */
  url: string;
  /** Resolves once the watcher has been told of every admitted call, or the time has passed. */
  drain(maxMs: number): Promise<void>;
  /** Tells the watcher at once of each call that is still in flight. */
  close(): void;
}

/** TRACE, which would echo the key, is not among them. */
const methods: ReadonlySet<string> = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]);

/** Listens on loopback, adds the key to the requests of this process's descendants, and reports their model calls. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { clock, watcher, loopback = sharedLoopback } = options;
  const base = new URL(options.baseUrl);
  const upstream = await connectUpstream(base, options.env, clock);
  const redactor = createRedactor();
  redactor.learn(options.key);
  const keyHeader = options.keyHeader.toLowerCase();
  const credential = keyHeader === "authorization" ? `Bearer ${options.key}` : options.key;
  const descendants = new WeakSet<Socket>();
  const inFlight = new Set<CallMeter>();
  const calls = new EventEmitter().setMaxListeners(0);

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!descendants.has(request.socket) && !loopback.admits(request.socket)) {
      return refuse(response, 403, "only the processes of this run are served");
    }
    descendants.add(request.socket);
    const { method = "", url: target = "" } = request;
    if (!methods.has(method)) return refuse(response, 405, `${method} is not passed on`);
    const url = targetUrl(base, target);
    if (url === undefined) return refuse(response, 400, "the target must be a path under the base URL");

    const dialect = dialectOf(method, url.pathname);
    if (dialect !== undefined && !(await watcher.admit())) return void request.resume();
    const meter = dialect && startMeter(dialect, url.pathname, request);
    if (request.socket.destroyed) return void meter?.report("abandoned");

    const headers = { ...requestHeaders(request.headers), [keyHeader]: credential };
    const call = upstream.send({ url, method, headers, body: request, onSent: () => meter?.onSent() });
    // This listener comes second, so a chunk is on its way before it is read.
    if (meter !== undefined) request.on("data", meter.onRequestChunk);
    const abandon = (): void => {
      meter?.report("abandoned");
      call.abort();
    };
    let stopLingering = (): void => {};
    const onHangUp = (): void => {
      meter?.onHangUp();
      if (meter === undefined || !request.readableEnded) abandon();
      else stopLingering = clock.after(limits.gatewayLingerMs, abandon);
    };
    response.once("close", onHangUp);
    try {
      await relay(call.reply, { origin: base.origin, redactor, response, meter });
    } finally {
      response.off("close", onHangUp);
      stopLingering();
      abandon();
    }
  }

  function startMeter(dialect: Dialect, path: string, request: IncomingMessage): CallMeter {
    const onReported = (): void => {
      inFlight.delete(meter);
      if (inFlight.size === 0) calls.emit("idle");
    };
    const meter = createCallMeter({ clock, watcher, redactor, dialect, path, request, onReported });
    inFlight.add(meter);
    return meter;
  }

  // An upload goes at the pace of the model's service, so it has no deadline here.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  // On a 426 an agent that tried a WebSocket falls back to plain requests.
  server.on("upgrade", (_request, socket) => refuseTunnel(socket, "426 Upgrade Required"));
  server.on("connect", (_request, socket) => refuseTunnel(socket, "405 Method Not Allowed"));
  const port = await loopback.listen(server);

  return {
    url: `http://127.0.0.1:${port}`,
    async drain(maxMs: number): Promise<void> {
      if (inFlight.size > 0) await within(clock, maxMs, once(calls, "idle"));
    },
    close(): void {
      for (const meter of inFlight) meter.report("abandoned");
      server.close().closeAllConnections();
      upstream.close();
    },
  };
}
