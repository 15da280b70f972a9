// The bundle `web`, which only `jaah web` loads.
import { installedFile } from "../../shared/base/installation.js";
import { shieldProcess } from "../../shared/linux/libc.js";
import type { CommandConnection } from "../connection/connect.js";
import { note } from "../terminal/output.js";
import { suggestFleet } from "../terminal/own-name.js";
import { createAccess } from "./access.js";
import { readPage } from "./assets.js";
import { openBrowser } from "./browser.js";
import { consoleService } from "./console-service.js";
import { startDemo } from "./demo.js";
import { forwardedVerbs } from "./forward.js";
import { createLandings, type Landings } from "./landings.js";
import type { Place } from "./place.js";
import { type Listener, listen, serve } from "./server.js";

export interface WebOptions {
  /** 0 for a free one. */
  port: number;
  open: boolean;
  demo: boolean;
  /** The node's address, with `--server`. */
  server?: string;
  /** Reaches the node or the fleet, and starts the local service if need be. */
  connect(): Promise<CommandConnection>;
  /** Shows the link to the user. */
  onLink(url: string): Promise<void>;
}

export interface WebProgram {
  serveConsole(options: WebOptions): Promise<void>;
}

/** Serves until a signal asks it to leave. */
export async function serveConsole(options: WebOptions): Promise<void> {
  // The token is in this process's memory, and an agent may run as the same user.
  shieldProcess();
  const listener = await listen(options.port);
  const leaving = firstSignal();
  const demo = options.demo ? startDemo() : undefined;
  try {
    const place = await Promise.race([demo?.ready ?? reachNode(options), leaving]);
    if (place === undefined) return;
    const landings = await openConsole(listener, place, options);
    await Promise.race([leaving, demo?.lost ?? leaving]);
    listener.server.close();
    await landings.finish();
  } finally {
    await demo?.stop();
  }
}

async function reachNode({ connect }: WebOptions): Promise<Place> {
  const node = await connect();
  // A wrong address, or a caller that is part of a run, is refused here and not in the page.
  await node.client.getStatus({});
  if (node.inFleet) suggestFleet();
  return { node, folder: process.cwd() };
}

async function openConsole(
  { server, origin }: Listener,
  place: Place,
  options: WebOptions,
): Promise<Landings> {
  const access = createAccess(() =>
    note("jaah: warning: the browser's code was used twice, so its access is revoked. Open the link above."),
  );
  const landings = createLandings(place);
  serve(server, {
    page: await readPage(installedFile("web")),
    access,
    operator: forwardedVerbs(place.node),
    console: consoleService({ ...options, ...place, landings }),
  });
  await options.onLink(`${origin}/#token=${access.token}`);
  if (options.open) openBrowser(() => `${origin}/#code=${access.newCode()}`);
  const runs = options.demo
    ? "The demo's runs and its repository go with it."
    : "Your runs go on without it.";
  note(`The console is at this link until you press Ctrl-C. ${runs}`);
  return landings;
}

/** A second signal ends the process as usual. */
function firstSignal(): Promise<undefined> {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  return new Promise((resolve) => {
    function onSignal(): void {
      for (const signal of signals) process.off(signal, onSignal);
      resolve(undefined);
    }
    for (const signal of signals) process.on(signal, onSignal);
  });
}
