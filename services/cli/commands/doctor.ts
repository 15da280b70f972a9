import type { Command } from "commander";
import { stateDir } from "../../shared/state/paths.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { connect, isRemote } from "../connection/connect.js";
import { configFindings } from "../doctor/config.js";
import { environmentFinding } from "../doctor/environment.js";
import type { Finding } from "../doctor/finding.js";
import { gitFinding } from "../doctor/git.js";
import { lifetimeFindings } from "../doctor/lifetime.js";
import { machineFindings } from "../doctor/machine.js";
import { findingLines } from "../doctor/report.js";
import { serviceFindings } from "../doctor/service.js";
import { traceVariableFindings } from "../doctor/traces.js";
import { lookOf } from "../render/style.js";
import { exitCodes } from "../terminal/exit.js";
import { printJsonLines, printLines } from "../terminal/output.js";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .description("say what is wrong with this set-up")
    .addOption(formatFlag())
    .action(doctor);
}

async function doctor({ format }: FormatFlag, command: Command): Promise<void> {
  // The service comes first, since starting it makes the state folder.
  const { findings: ofService, status } = await serviceFindings(connect(command), isRemote(command));
  const findings: Finding[] = isRemote(command)
    ? ofService
    : [
        ...machineFindings(),
        await gitFinding(),
        ...(await configFindings(stateDir(), status)),
        environmentFinding(process.env, status),
        ...ofService,
        ...traceVariableFindings(process.env, status),
        ...(await lifetimeFindings(status)),
      ];
  if (findings.some((finding) => finding.status === "problem")) process.exitCode = exitCodes.failed;
  if (format === "json") return printJsonLines(findings.map((finding) => JSON.stringify(finding)));
  await printLines(findingLines(findings, lookOf(process.stdout)));
}
