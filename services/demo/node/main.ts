// The keeper of the scratch node of `jaah web --demo`. Runs outlive their service by design, so it takes a process
// above them all to end them. It does so when its stdin closes, which even a SIGKILL of `jaah web` brings about.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { messageOf } from "../../shared/base/errors.js";
import { programCommand } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import { backoffMs, withRetry } from "../../shared/base/retry.js";
import { createOperatorClient } from "../../shared/client/connection.js";
import type { DemoPlaces } from "../../shared/client/demo-places.js";
import { becomeSubreaper } from "../../shared/linux/libc.js";
import { descendantsOf } from "../../shared/linux/proc.js";
import { killAll } from "../../shared/linux/sweep.js";
import { operatorSocketIn } from "../../shared/state/paths.js";
import { makeRepository } from "./repository.js";
import { landOne, startRuns } from "./runs.js";

let isLeaving = false;

async function leave(code: number): Promise<void> {
  if (isLeaving) return;
  isLeaving = true;
  await killAll(systemClock, () => descendantsOf(process.pid).filter(({ zombie }) => !zombie));
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  process.exit(code);
}

function complain(error: unknown): void {
  if (!isLeaving) process.stderr.write(`jaah: the demo: ${messageOf(error)}\n`);
}

/** A service that `jaah web` started in its place would be outside this tree. */
async function keepService({ home }: DemoPlaces): Promise<void> {
  const [program, ...args] = programCommand("jaahd");
  // The demo agent's own scratch folders go with the rest.
  const env = { ...process.env, JAAH_HOME: home, TMPDIR: root };
  for (let starts = 0; !isLeaving; starts++) {
    await once(spawn(program, args, { cwd: root, env, stdio: "ignore" }), "exit");
    await sleep(systemClock, backoffMs(starts));
  }
}

async function serve(places: DemoPlaces): Promise<void> {
  keepService(places).catch(complain);
  await makeRepository(places.repository);
  const client = createOperatorClient({ socketPath: operatorSocketIn(places.home) });
  const signal = AbortSignal.timeout(limits.demoStartMs);
  await withRetry(() => client.getStatus({}), { clock: systemClock, signal });
  await startRuns(client, places);
  process.stdout.write(`${JSON.stringify(places)}\n`);
  await landOne(client, places).catch(complain);
}

becomeSubreaper();
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => leave(0));
process.stdin.on("close", () => leave(0)).resume();
const root = realpathSync(mkdtempSync(join(tmpdir(), "jaah-demo-")));
serve({ root, home: join(root, "state"), repository: join(root, "corner-shop") }).catch((error: unknown) => {
  complain(error);
  return leave(1);
});
