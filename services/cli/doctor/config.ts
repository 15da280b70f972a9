import { statSync } from "node:fs";
import { join } from "node:path";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { readConfig } from "../../shared/state/config.js";
import { type Finding, ok, problem, warning } from "./finding.js";
import { launcherFindings } from "./launchers.js";

/** A service reads config.toml only as it starts, so one that runs says nothing of the file as it is now. */
export async function configFindings(
  folder: string,
  status: GetStatusResponse | undefined,
): Promise<Finding[]> {
  if (status?.startedAt === undefined || status.stateDir !== folder) return [];
  const stat = statSync(join(folder, "config.toml"), { throwIfNoEntry: false });
  if (stat === undefined) return [];
  const isChanged = stat.mtimeMs > timestampMs(status.startedAt);
  try {
    const config = await readConfig(folder);
    return [
      isChanged
        ? warning("config", "changed since the service started; run: jaah service restart")
        : ok("config", "in force"),
      ...launcherFindings(config, process.env.PATH),
    ];
  } catch (error) {
    return [problem("config", messageOf(error))];
  }
}
