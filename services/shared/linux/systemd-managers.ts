// Which of systemd's managers can keep a process of this user.
import { existsSync } from "node:fs";

export interface Manager {
  /** For `systemctl` and `systemd-run`. */
  flag: "--system" | "--user";
  /** What those need in order to find it. */
  env: Record<string, string>;
}

/** A cron job or a system unit has no `$XDG_RUNTIME_DIR`, though its user may have a manager. */
export function userManager(): Manager | undefined {
  const folder = process.env.XDG_RUNTIME_DIR || `/run/user/${process.geteuid?.()}`;
  if (!existsSync(`${folder}/systemd/private`)) return undefined;
  return { flag: "--user", env: { XDG_RUNTIME_DIR: folder } };
}

/** Root takes the system's, which no logout stops. */
export function lastingManager(): Manager | undefined {
  const mayUseSystem = process.geteuid?.() === 0 && existsSync("/run/systemd/system");
  return mayUseSystem ? { flag: "--system", env: {} } : userManager();
}

/** Whether a user's manager goes on after their last logout. */
export function lingers(userName: string): boolean {
  return existsSync(`/var/lib/systemd/linger/${userName}`);
}
