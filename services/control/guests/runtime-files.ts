import { dirname, join } from "node:path";
import { installedFile } from "../../shared/base/installation.js";
import { nativePackageFolders } from "../../shared/linux/native-packages.js";

/** What a host needs of the node to start and to call, each under a name of its own. */
export function runtimeFiles(
  socket: string,
  node: string = process.execPath,
): { name: string; source: string }[] {
  return [
    { name: "node", source: node },
    { name: "dist", source: dirname(installedFile("jaahd.js")) },
    { name: "socket", source: dirname(socket) },
    ...nativePackageFolders().map(([name, source]) => ({ name: join("node_modules", name), source })),
  ];
}
