// The programs that a run can use: those on its PATH, its agent and its MCP servers.

import { dirname, isAbsolute } from "node:path";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { installedFile } from "../../services/shared/base/installation.js";
import type { Environment } from "../../services/shared/launch/environment.js";
import { foldersOnPath } from "../../services/shared/linux/find-program.js";
import {
  type ProgramMounts,
  type ProgramOptions,
  systemAndPrograms,
} from "../../services/shared/sandbox/programs.js";
import { wholeSystem } from "../../services/shared/sandbox/system-files.js";

const certificateVariables = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
];

export function toolsOf(
  { argv, mcpServers }: Launch,
  env: Environment,
  options: ProgramOptions,
): ProgramMounts {
  const tools = systemAndPrograms(wholeSystem(), options);
  const runtimeFolder = dirname(installedFile("jaahd.js"));
  tools.addProgram(process.execPath);
  tools.add(runtimeFolder);
  for (const folder of foldersOnPath(env.PATH)) tools.addFolder(folder);

  // The agent is its command, or the script that an interpreter is given.
  const [command = "", ...args] = argv;
  const script = args.find((word) => !word.startsWith("-")) ?? "";
  if (isAbsolute(command)) tools.addProgram(command);
  for (const path of [command, script])
    if (isAbsolute(path) && dirname(path) !== runtimeFolder && path !== process.execPath)
      tools.addScript(path);

  // A list of servers may come from the repository, so their arguments bring nothing inside.
  for (const server of mcpServers) if (isAbsolute(server.command)) tools.addProgram(server.command);
  for (const path of certificateVariables.flatMap((name) => foldersOnPath(env[name]))) tools.add(path);
  return tools;
}
