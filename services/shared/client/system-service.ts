// Who must use the system's service. A private one in its place would run their agents as themselves.

import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { errnoOf } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { operatorSocketIn, stateDir } from "../state/paths.js";
import { deploymentIn, type SystemDeployment, usualDeployment } from "../state/system-deployment.js";

/**
 * A `pending` operator has been added to the group since this process's login began. One whose standing is `unknown`,
 * as the look-up has failed, may be an operator, and gets no private service either.
 */
type Standing = "operator" | "pending" | "unknown" | "stranger";

export interface SystemService extends SystemDeployment {
  standing: Standing;
}

/** The deployment that `$JAAH_HOME` names. Without that variable it is the machine's, for root and its operators. */
export function systemService(): SystemService | undefined {
  const isNamed = Boolean(process.env.JAAH_HOME);
  const deployment = isNamed ? deploymentIn(stateDir()) : usualDeployment();
  if (deployment === undefined) return undefined;
  const standing = standingIn(deployment.operatorGroup);
  return isNamed || standing !== "stranger" ? { ...deployment, standing } : undefined;
}

export function standingIn(group: string | undefined, look = lookUp, uid = process.geteuid?.()): Standing {
  if (uid === 0) return "operator";
  if (group === undefined) return "stranger";
  const [, , gid, members = ""] = look("group", group);
  // A directory that is down looks like one with no such group.
  if (gid === undefined) return "unknown";
  if (process.getgroups?.().includes(Number(gid))) return "operator";
  if (members === "") return "stranger";
  const [name] = look("passwd", String(uid));
  if (!name) return "unknown";
  return members.split(",").includes(name) ? "pending" : "stranger";
}

function lookUp(database: "passwd" | "group", key: string): string[] {
  const env = { ...process.env, PATH: ["/usr/bin:/bin", process.env.PATH].filter(Boolean).join(":") };
  const { stdout } = spawnSync("getent", [database, "--", key], {
    env,
    encoding: "utf8",
    timeout: limits.childCommandMs,
  });
  return (stdout ?? "").trim().split(":");
}

/** Why the caller cannot reach it, and what to do. */
export function whyUnreachable({ standing, operatorGroup, socketDir, source }: SystemService): string {
  if (standing === "pending") {
    return (
      `this login began before you joined the group ${operatorGroup}, so the system's service is closed to it.\n` +
      `Log in again, or run: newgrp ${operatorGroup}`
    );
  }
  if (standing === "unknown") {
    return (
      `the system's service cannot be reached in ${socketDir} (${socketProblemIn(socketDir)}), and getent cannot tell whether you are in its group ${operatorGroup}.\n` +
      "So jaah starts no other in its place. For one of your own, set JAAH_HOME to a folder of yours."
    );
  }
  if (standing === "stranger") {
    const operators = operatorGroup === undefined ? "root" : `root and the group ${operatorGroup}`;
    return `JAAH_HOME names the system's service, whose socket is closed (EACCES) to all but ${operators}`;
  }
  return (
    `the system's service does not answer in ${socketDir}; see: systemctl status jaahd, and sudo journalctl -u jaahd\n` +
    `${source} tells of it, so jaah starts no other in its place. For one of your own, set JAAH_HOME to a folder of yours.`
  );
}

function socketProblemIn(socketDir: string): string | undefined {
  try {
    accessSync(operatorSocketIn(socketDir), constants.W_OK);
    return "no answer";
  } catch (error) {
    return errnoOf(error);
  }
}
