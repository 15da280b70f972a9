import { requireLinux } from "../shared/base/installation.js";
import { createProgram } from "./program.js";
import { reportFailure } from "./terminal/exit.js";
import { flushNotes } from "./terminal/output.js";

requireLinux("jaah");

function fail(error: unknown): Promise<never> {
  return exit(reportFailure(error));
}

async function exit(code?: number): Promise<never> {
  await flushNotes();
  process.exit(code ?? process.exitCode);
}

process.on("uncaughtException", fail);
createProgram(process.argv[2])
  .then((program) => program.parseAsync())
  .then(() => exit(), fail);
