import { isAbsolute } from "node:path";
import type { Config } from "../../../gen/jaah/store/v1/config_pb.js";
import { findProgram, isProgram } from "../../shared/linux/find-program.js";
import { type Finding, ok, problem } from "./finding.js";

/** Looks for the programs that config.toml names for launchers and containers. It runs none. */
export function launcherFindings(
  { launchers, container }: Config,
  searchPath: string | undefined,
): Finding[] {
  const programs = [
    ...Object.entries(launchers).flatMap(([name, { command, stop }]) => [
      { key: `launchers.${name}.command`, program: command[0] },
      { key: `launchers.${name}.stop`, program: stop[0] },
    ]),
    { key: "container.engine", program: container?.engine[0] },
    { key: "container.node", program: container?.node },
  ].flatMap(({ key, program }) => (program && !program.includes("{") ? { key, program } : []));
  const missing = programs.filter(({ program }) => !canRun(program, searchPath));
  if (missing.length === 0) return programs.length > 0 ? [ok("launchers", "their programs are there")] : [];
  return missing.map(({ key, program }) =>
    problem("launchers", `${key}: ${program} is missing, or may not be run`),
  );
}

function canRun(program: string, searchPath: string | undefined): boolean {
  return isAbsolute(program) ? isProgram(program) : findProgram(program, searchPath) !== undefined;
}
