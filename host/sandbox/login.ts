// Of a login's folder only the credentials are inside. An agent could plant a hook in its settings.
import { existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Account, AuthKind } from "../../gen/jaah/runtime/v1/account_pb.js";
import type { Profile } from "../../services/shared/agents/profile/profile.js";
import type { Mount } from "../../services/shared/linux/bubblewrap.js";
import { resolveIfThere } from "../../services/shared/linux/real-paths.js";
import { writeWithoutLinks } from "../process/home-files.js";

/** Call it while nothing of the run lives. */
export function loginMounts(account: Account | undefined, { login }: Profile, agentHome: string): Mount[] {
  if (account?.authKind !== AuthKind.LOGIN) return [];
  const { slug, loginDir = "" } = account;
  if (login === undefined)
    throw new Error(`this agent has no known way to take the login ${slug} into a sandbox`);
  const present = login.files.filter((name) => existsSync(join(loginDir, name)));
  if (present.length === 0)
    throw new Error(
      `the login ${slug} has no ${login.files.join(" or ")} in ${loginDir}; a keyring stays outside a sandbox`,
    );
  for (const [name, content] of Object.entries(login.settings?.(present) ?? {}))
    writeWithoutLinks(agentHome, name, content);
  return present.map((name) => {
    writeWithoutLinks(agentHome, name, "");
    const source = realpathSync(join(loginDir, name));
    return { is: login.mayRefresh ? "write" : "read", path: join(agentHome, name), source };
  });
}

/** The next attempt may have another account, whose agent would find empty credentials. */
export function removeMountPoints(mounts: Mount[]): void {
  for (const { path } of mounts)
    if (resolveIfThere(path)?.real === path) rmSync(path, { recursive: true, force: true });
}
