import { parseArgs } from "node:util";
import { systemClock } from "../shared/base/clock.js";
import { messageOf } from "../shared/base/errors.js";
import { requireLinux, version } from "../shared/base/installation.js";
import { limits } from "../shared/base/limits.js";
import { encodeTextWithBuffers } from "../shared/base/text-encoding.js";
import { shieldProcess } from "../shared/linux/libc.js";
import { notifyReady } from "../shared/linux/systemd-notify.js";
import { readConfig } from "../shared/state/config.js";
import { realDisk } from "../shared/state/disk.js";
import { stateDir } from "../shared/state/paths.js";
import { markDeployment } from "../shared/state/system-deployment.js";
import { openLog } from "./log.js";
import { openParts } from "./parts.js";
import { startService } from "./service.js";
import { AlreadyRunning, checkFormat, claimStateDir } from "./store/state-dir.js";

const usage = `Usage: jaahd [--config FILE] [--on-demand]

Serves the runs of one node from $JAAH_HOME. SIGTERM stops it, and stops no run.

  --config FILE  in place of $JAAH_HOME/config.toml
  --on-demand    log only to jaahd.log, and leave after 10 minutes with nothing to do
`;

const idleChecks = 20;

async function serve(configPath: string | undefined, onDemand: boolean): Promise<void> {
  shieldProcess();
  const dir = stateDir();
  checkFormat(dir);
  const config = await readConfig(dir, configPath);
  await claimStateDir(dir, { shared: config.system !== undefined });
  const log = openLog({ stateDir: dir, level: config.logLevel || "info", echo: !onDemand });
  process.on("uncaughtException", (error) => {
    log.fatal({ err: error }, "crashed");
    process.exit(1);
  });

  const parts = await openParts({ stateDir: dir, config, clock: systemClock, disk: realDisk, log });
  // A full disk must not keep the service from starting, and the marker of the last start is still there.
  await markDeployment(dir, onDemand ? undefined : config.system).catch((error: unknown) =>
    log.warn({ err: error }, "could not mark the deployment"),
  );
  const service = await startService(parts, config, onDemand);
  async function leave(why: string): Promise<void> {
    log.info({ why }, "stopping");
    await service.stop();
    // One turn of the loop lets the last replies out.
    setImmediate(() => process.exit(0));
  }
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, leave);
  log.info({ version, state_dir: dir }, "listening");
  try {
    notifyReady();
  } catch (error) {
    log.warn({ err: error }, "could not tell systemd that the service is ready");
  }

  if (!onDemand) return;
  // Whoever started the service waits for this line, and then closes both pipes.
  process.stdout.write("listening\n");
  const checkIdle = (): void => {
    if (service.idleMs() >= limits.serviceIdleMs) void leave("idle");
    else systemClock.after(limits.serviceIdleMs / idleChecks, checkIdle);
  };
  checkIdle();
}

async function main(): Promise<void> {
  const flag = { type: "boolean" } as const;
  const { values } = parseArgs({
    options: { config: { type: "string" }, "on-demand": flag, help: flag, version: flag },
  });
  if (values.help || values.version) {
    process.stdout.write(values.help ? usage : `${version}\n`);
    return;
  }
  const onDemand = values["on-demand"] === true;
  await serve(values.config, onDemand).catch((error: unknown) => {
    // Of two services that are started on demand at once, one loses, and that is no failure.
    if (!(onDemand && error instanceof AlreadyRunning)) throw error;
  });
}

requireLinux("jaahd");
encodeTextWithBuffers();
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
main().catch((error: unknown) => {
  process.stderr.write(`jaahd: ${messageOf(error)}\n`);
  process.exit(String((error as { code?: unknown }).code).startsWith("ERR_PARSE_ARGS") ? 2 : 1);
});
