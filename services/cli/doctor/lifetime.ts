import { userInfo } from "node:os";
import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { isListening } from "../../shared/client/local-service.js";
import { scopePattern, staysWithCaller } from "../../shared/client/start-service.js";
import { enclosingUnitOf, type SystemdUnit } from "../../shared/linux/process-origin.js";
import { lingers } from "../../shared/linux/systemd-managers.js";
import { operatorSocketIn, stateDir } from "../../shared/state/paths.js";
import { type Finding, ok, warning } from "./finding.js";

/** Whether the service and its runs outlive whatever started them, and whether it hides another. */
export async function lifetimeFindings(status: GetStatusResponse | undefined): Promise<Finding[]> {
  if (status === undefined) return [];
  const folder = stateDir();
  if (!process.env.JAAH_HOME && status.stateDir !== folder && (await isListening(operatorSocketIn(folder)))) {
    const detail = `one of your own runs beside the system's; see its runs with: JAAH_HOME=${folder} jaah ps`;
    return [warning("own_service", detail)];
  }
  if (staysWithCaller()) return [];
  const unit = enclosingUnitOf(status.pid);
  const doesLinger = unit?.ofUser === true && lingers(userInfo().username);
  return lifetimeFinding({ onDemand: status.onDemand === true, unit, doesLinger });
}

interface Placement {
  onDemand: boolean;
  unit?: SystemdUnit;
  doesLinger: boolean;
}

export function lifetimeFinding({ onDemand, unit, doesLinger }: Placement): Finding[] {
  if (onDemand && !scopePattern.test(unit?.name ?? "")) {
    const detail =
      unit === undefined
        ? "the service and its runs may end with the login or job that started it, as there is no systemd to keep it; " +
          "start jaahd yourself where it lasts"
        : `the service and its runs may end with ${unit.name}, which started it; ` +
          "run: sudo loginctl enable-linger $USER, and jaah service restart";
    return [warning("lifetime", detail)];
  }
  if (unit === undefined) return [];
  if (unit.ofUser && !doesLinger)
    return [
      warning(
        "lifetime",
        "the service and its runs may end when you log out; run: sudo loginctl enable-linger $USER",
      ),
    ];
  return [ok("lifetime", `in ${unit.name}`)];
}
