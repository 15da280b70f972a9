// Git opens some files by their name alone, and would wait on a named pipe for as long as it is let.
import { runProgram } from "../run-user/programs.js";
import type { RunUser } from "../run-user/run-user.js";

// It runs at every save, so it spares itself the largest folders. One that it cannot read is the save's to report.
const search = `cd "$1" && find . \\( -name .git -o -name node_modules \\) -prune -o \\
  \\( -name .gitignore -o -name .gitattributes -o -name .gitmodules \\) -xtype p -printf %P -quit || true`;

export async function refuseNamedPipes(user: RunUser, path: string): Promise<void> {
  const pipe = String(await runProgram(user, ["sh", "-c", search, "sh", path]));
  if (pipe !== "") throw new Error(`${pipe} is a named pipe, on which git would wait for ever; remove it`);
}
