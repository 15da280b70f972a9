import type { Account } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type {
  FleetStatus,
  ForwardStatus,
  GetStatusResponse,
  IndexStatus,
  ResourceStatus,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { Provider } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { builtInProfiles } from "../../shared/agents/registry.js";
import { messageOf } from "../../shared/base/errors.js";
import { version } from "../../shared/base/installation.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { listAccounts, listProviders } from "../calls/queries.js";
import { accountState, indexProgress, ledgerDamage } from "../render/node.js";
import { counted } from "../render/words.js";
import { isOlder } from "../service/releases.js";
import { UsageError } from "../terminal/exit.js";
import { type Finding, ok, problem, warning } from "./finding.js";
import { hookFinding } from "./hooks.js";
import { sandboxFindings } from "./sandbox.js";
import { traceFinding } from "./traces.js";

/** Whether the service starts and answers, and what it knows to be wrong. */
export async function serviceFindings(
  connecting: Promise<NodeConnection>,
  isRemote: boolean,
): Promise<{ findings: Finding[]; status?: GetStatusResponse }> {
  try {
    const node = await connecting;
    const status = await node.client.getStatus({});
    const findings = [
      ...statusFindings(status),
      agentFinding(await listProviders(node)),
      accountFinding(await listAccounts(node)),
      ...(await sandboxFindings(node, status, isRemote)),
    ];
    return { findings, status };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    return { findings: [problem("service", messageOf(error))] };
  }
}

export function statusFindings(status: GetStatusResponse): Finding[] {
  const damaged = status.damagedSessionIds;
  return [
    ok("service", `running as pid ${status.pid}`),
    versionFinding(status.version),
    ...(status.missingNodejsPath === undefined
      ? []
      : [
          problem(
            "service_node",
            `${status.missingNodejsPath} has gone, so no run can start; run: jaah service restart`,
          ),
        ]),
    status.storageError === undefined
      ? ok("storage", "no failed writes")
      : problem("storage", `${status.storageError}; runs wait until writes succeed again`),
    damaged.length === 0
      ? ok("sessions", "none found damaged")
      : problem("sessions", `damaged: ${damaged.join(", ")}; see where with: jaah show ID`),
    ...(status.resources ? [resourceFinding(status.resources)] : []),
    ...(status.index ? [historyFinding(status.index)] : []),
    ...(status.forwarding ? [relayFinding("forwarding", "forward", status.forwarding)] : []),
    ...(status.traces ? [traceFinding(status.traces)] : []),
    ...(status.fleet ? [fleetFinding(status.fleet)] : []),
    ...status.hooks.map(hookFinding),
  ];
}

function versionFinding(release: string): Finding {
  if (release === version) return ok("version", version);
  const advice = isOlder(version, release) ? "upgrade this jaah" : "run: jaah service restart";
  return problem("version", `jaah is ${version} and the service is ${release}; ${advice}`);
}

/** Most runs need no limits, so it is no fault to lack them unless config.toml sets some. */
function resourceFinding({ unavailable, refusesDefaults }: ResourceStatus): Finding {
  if (unavailable === undefined) return ok("resources", "--memory, --cpus and --max-processes are available");
  if (!refusesDefaults) return ok("resources", `limits are not available: ${unavailable}`);
  return problem(
    "resources",
    `runs are refused, as [resources] of config.toml cannot be enforced: ${unavailable}`,
  );
}

function historyFinding({ error, damagedLedgerLines, catchingUp }: IndexStatus): Finding {
  if (damagedLedgerLines > 0) return problem("history", `${ledgerDamage(damagedLedgerLines)}; see jaahd.log`);
  if (error !== undefined) return problem("history", `the index: ${error}`);
  if (catchingUp) return ok("history", `the index is catching up; ${indexProgress(catchingUp)}`);
  return ok("history", "the index is up to date");
}

function fleetFinding({ natsUrl, error, lagEvents, stalled }: FleetStatus): Finding {
  if (error !== undefined) return problem("fleet", `${error}; check [fleet] in config.toml and ${natsUrl}`);
  return relayFinding("fleet", "fleet", { url: natsUrl, lagEvents, stalled });
}

function relayFinding(
  check: string,
  table: string,
  { url, lagEvents, stalled }: Omit<ForwardStatus, "$typeName">,
): Finding {
  const lag = `${counted(lagEvents, "event")} behind ${url}`;
  const [first] = stalled;
  if (first === undefined) return ok(check, lag);
  const stalls = `${counted(stalled.length, "session")} stalled (${first.sessionId}: ${first.error})`;
  return problem(check, `${stalls}, ${lag}; check that server, and [${table}] in config.toml`);
}

/** Few people have most of the built-in agents, so only a missing one from config.toml is named. */
export function agentFinding(providers: Pick<Provider, "name" | "installed">[]): Finding {
  const found = providers.filter(({ installed }) => installed).map(({ name }) => name);
  const missing = providers.filter(({ installed }) => !installed).map(({ name }) => name);
  const custom = missing.filter((name) => !builtInProfiles.some((profile) => profile.name === name));
  const builtIn = missing.length - custom.length;
  const absent = builtIn > 0 ? [...custom, counted(builtIn, "built-in agent")] : custom;
  const rest = absent.length > 0 ? `; not on PATH: ${absent.join(", ")} (see jaah providers)` : "";
  return ok("agents", `found: ${found.join(", ") || "none"}${rest}`);
}

export function accountFinding(accounts: Account[]): Finding {
  const limited = accounts.filter(({ limitedUntil }) => limitedUntil !== undefined);
  return limited.length === 0
    ? ok("accounts", `${accounts.length} stored, none limited`)
    : warning("accounts", limited.map((account) => `${account.slug} is ${accountState(account)}`).join("; "));
}
