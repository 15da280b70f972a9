import { chmodSync, mkdirSync } from "node:fs";
import type { Logger } from "pino";
import type { CustomProfile } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { Config, ResourcesConfig, SandboxConfig } from "../../gen/jaah/store/v1/config_pb.js";
import type { Clock } from "../shared/base/clock.js";
import { messageOf, reasonOf } from "../shared/base/errors.js";
import { limits } from "../shared/base/limits.js";
import { delegatedCgroup } from "../shared/linux/cgroup-delegation.js";
import type { Disk } from "../shared/state/disk.js";
import { runtimeSocketIn } from "../shared/state/paths.js";
import { type Accounts, createAccounts } from "./accounts/accounts.js";
import type { GuestConfig } from "./guests/commands.js";
import { type Hooks, openHooks } from "./hooks/hooks.js";
import { createPrices, type Prices } from "./prices/prices.js";
import { type AgentFolders, openAgentFolders } from "./run-user/agent-folders.js";
import { otherUser, ownUser, type RunUser } from "./run-user/run-user.js";
import { openAccountStore } from "./store/account-store.js";
import type { Archive } from "./store/archiver.js";
import { type History, openHistory } from "./store/index/history.js";
import { Damage } from "./store/line-file.js";
import { createSessionFolders } from "./store/session-folders.js";
import { openSessions, type Sessions } from "./store/sessions.js";
import { upgradeStateDir } from "./store/state-dir.js";
import { createHosts, type Hosts } from "./supervisor/hosts.js";
import { type Tracing, tracingOf } from "./traces/settings.js";

/** What the service is wired from. No folder below knows this type: each names the parts that it uses. */
export interface Parts {
  clock: Clock;
  log: Logger;
  stateDir: string;
  runtimeSocket: string;
  maxRuns: number;
  keepsSpareHost: boolean;
  customProfiles: ReadonlyMap<string, CustomProfile>;
  /** The variables of its caller's that every agent gets. */
  passEnv: string[];
  sandboxConfig?: SandboxConfig;
  guestConfig: GuestConfig;
  resourcesConfig?: ResourcesConfig;
  prices: Prices;
  tracing: Tracing;
  /** The cgroup that was delegated to the service. */
  serviceCgroup?: string;
  runUser: RunUser;
  agentFolders: AgentFolders;
  sessions: Sessions;
  history: History;
  accounts: Accounts;
  hosts: Hosts;
  hooks: Hooks;
}

export interface PartsOptions {
  stateDir: string;
  config: Config;
  clock: Clock;
  disk: Disk;
  log: Logger;
}

/** Recovers a state folder whose lock is held. It starts nothing. */
export async function openParts({ stateDir, config, clock, disk, log }: PartsOptions): Promise<Parts> {
  const { system } = config;
  if (system && process.geteuid?.() !== 0) {
    throw new Error("with [system] in config.toml, the service must run as root");
  }
  const agentFolders = openAgentFolders(disk, stateDir);
  const { withSafePath } = agentFolders;
  const runUser = system ? otherUser(system.runAs, withSafePath) : ownUser(undefined, withSafePath);
  if (system && mkdirSync(system.socketDir, { recursive: true })) chmodSync(system.socketDir, 0o755);
  await upgradeStateDir(disk, stateDir);
  const folders = createSessionFolders(disk, stateDir);
  const accountStore = openAccountStore(disk, stateDir, (path) =>
    log.error({ path }, "an account is damaged"),
  );
  const hooks = await openHooks({ stateDir, config, clock, disk, log });
  const history = await openHistory({ stateDir, disk, clock, log });
  const archive: Archive = async (entry) => {
    await history.archive(entry);
    await hooks.catchUp(entry.session.sessionId);
  };
  const sessions = await openSessions({ folders, clock, log, archive });
  hooks.collectFrom(sessions);
  // Someone has put such a session back by hand. Opening it takes it up, or finds its damage.
  history.onUnfinished((sessionId) =>
    sessions.open(sessionId).catch((error: unknown) => {
      if (error instanceof Damage || reasonOf(error) === "SESSION_NOT_FOUND") return;
      log.error({ session_id: sessionId, cause: messageOf(error) }, "a session could not be read");
    }),
  );
  const accounts = createAccounts(accountStore, clock);
  return {
    clock,
    log,
    stateDir,
    runtimeSocket: runtimeSocketIn(system?.socketDir ?? stateDir),
    maxRuns: config.maxRuns ?? limits.maxRuns,
    keepsSpareHost: config.spareHost ?? true,
    customProfiles: new Map(Object.entries(config.agents)),
    passEnv: config.passEnv,
    sandboxConfig: config.sandbox,
    guestConfig: { launchers: config.launchers, container: config.container },
    resourcesConfig: config.resources,
    prices: createPrices({ configured: config.prices, accounts }),
    tracing: tracingOf(config.otel, process.env),
    serviceCgroup: delegatedCgroup(),
    runUser,
    agentFolders,
    sessions,
    history,
    accounts,
    hosts: createHosts(stateDir),
    hooks,
  };
}
