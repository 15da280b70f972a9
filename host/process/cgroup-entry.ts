// Starts a program of the run in the cgroup that has the run's limits. The host itself stays outside.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { commandInCgroup } from "../../services/shared/linux/cgroup-attempt.js";
import { isProgram } from "../../services/shared/linux/find-program.js";
import type { ProgramStart } from "./place.js";

type Program = Pick<ProgramStart, "argv" | "cwd" | "env">;

/** What `spawn` searches when there is no PATH. */
const defaultPath = "/usr/bin:/bin";

/** What to spawn in place of the program. Like `spawn`, it fails with an errno if there is no such program. */
export function programIn(cgroup: string | undefined, program: Program): Program {
  if (cgroup === undefined) return program;
  needProgram(program);
  const { argv, cwd, env } = pastShell(program);
  return { argv: commandInCgroup(cgroup, argv), cwd, env };
}

/**
 * The shell that joins the cgroup would drop the variables whose names it cannot spell. So they travel under other
 * names, and `env` gives them their own again. No value goes into the arguments, which every user can read.
 */
function pastShell(program: Program): Program {
  const unspellable = Object.keys(program.env).filter((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (unspellable.length === 0) return program;
  const env = { ...program.env };
  const unsets: string[] = [];
  const assignments: string[] = [];
  for (const [index, name] of unspellable.entries()) {
    const alias = `JAAH_CARRIED_${index}`;
    env[alias] = program.env[name] ?? "";
    unsets.push(`-u ${alias}`);
    assignments.push(`'${name.replace(/['\\]/g, "\\$&")}'=\${${alias}}`);
  }
  const restore = ["/usr/bin/env", "-S", [...unsets, "--", ...assignments].join(" ")];
  // `env` would take a path with "=" in it for one more variable.
  const starter = program.argv[0]?.includes("=") ? ["/usr/bin/nice", "-n0", "--"] : [];
  return { ...program, env, argv: [...restore, ...starter, ...program.argv] };
}

function needProgram({ argv: [command = ""], cwd, env }: Program): void {
  const folders = command.includes("/") ? [""] : (env.PATH ?? defaultPath).split(":");
  const candidates = folders.map((folder) => resolve(cwd, folder, command));
  if (candidates.some(isProgram)) return;
  const code = candidates.some((path) => existsSync(path)) ? "EACCES" : "ENOENT";
  throw Object.assign(new Error(`spawn ${command} ${code}`), { code });
}
