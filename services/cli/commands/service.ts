import type { Command } from "commander";
import { GetStatusResponseSchema } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { limits } from "../../shared/base/limits.js";
import { findService } from "../../shared/client/local-service.js";
import { systemService, whyUnreachable } from "../../shared/client/system-service.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { connectIfRunning, isForFleet, isRemote } from "../connection/connect.js";
import { statusDetails } from "../render/node.js";
import { lookOf } from "../render/style.js";
import { counted } from "../render/words.js";
import { restartService } from "../service/restart.js";
import { inspectService, stopService } from "../service/service-process.js";
import { restartNote, unitOfService } from "../service/systemd.js";
import { exitCodes, UsageError } from "../terminal/exit.js";
import { note, printJson, printLines } from "../terminal/output.js";

export function addService(program: Command): void {
  const service = program.command("service").description("look at, stop or restart the background service");
  service.command("status").description("describe it, if it runs").addOption(formatFlag()).action(status);
  service.command("stop").description("stop it; runs go on").action(stop);
  service.command("restart").description("stop it and start it again; runs go on").action(restart);
}

async function status({ format }: FormatFlag, command: Command): Promise<void> {
  const client = await connectIfRunning(command);
  if (client === undefined) {
    note(whyAbsent("The service is not running. Any other jaah command starts it."));
    process.exitCode = exitCodes.failed;
    return;
  }
  const response = await client.getStatus({}, { timeoutMs: limits.callMs });
  if (format === "json") return printJson(GetStatusResponseSchema, [response]);
  await printLines(statusDetails(response, lookOf(process.stdout)));
}

async function stop(_flags: unknown, command: Command): Promise<void> {
  requireLocal(command, "stopped");
  const socketPath = await findService();
  if (socketPath === undefined) return note(whyAbsent("The service is not running."));
  const service = await inspectService(socketPath);
  const { pid, runs } = service.status;
  const unit = service.process && (await unitOfService(pid));
  await stopService(service);
  note(`Stopped the service (pid ${pid}).${runs?.live ? ` Still going: ${counted(runs.live, "run")}.` : ""}`);
  const warning = unit && (await restartNote(unit));
  if (warning) note(warning);
}

function whyAbsent(ofOwnService: string): string {
  const system = systemService();
  return system === undefined ? ofOwnService : `jaah: ${whyUnreachable(system)}`;
}

async function restart(_flags: unknown, command: Command): Promise<void> {
  requireLocal(command, "restarted");
  await restartService();
}

function requireLocal(command: Command, verb: string): void {
  if (isRemote(command) || isForFleet(command))
    throw new UsageError(`a service can be ${verb} only on its own machine`);
}
