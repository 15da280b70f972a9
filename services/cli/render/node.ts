import { type Account, AuthKindSchema } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { HookStatus } from "../../../gen/jaah/runtime/v1/hook_pb.js";
import {
  type GetStatusResponse,
  type RunCounts,
  SweepSchema,
  type UsageRow,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import type { IndexProgress, UsageTotals } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { Look } from "./style.js";
import { type Cell, details, table } from "./table.js";
import { estimateOf } from "./usage.js";
import { counted, figure, moment, money, nameOf, oneLine } from "./words.js";

export function accountState({ limitedUntil, resetKnown }: Account): string {
  if (limitedUntil === undefined) return "ready";
  return resetKnown
    ? `limited until ${moment(limitedUntil)}`
    : `limited, reset time unknown; next try at ${moment(limitedUntil)}`;
}

function sourceOf({ loginDir, keyCommand, keyHeader, baseUrl }: Account): string {
  const source = loginDir ?? (keyCommand ? "key command" : "stored key");
  return [source, keyHeader && `in ${keyHeader}`, baseUrl].filter(Boolean).join(" ");
}

export function accountTable(accounts: Account[], look: Look): string[] {
  const rows = accounts.map((account): Cell[] => [
    account.slug,
    account.provider ?? "any",
    nameOf(AuthKindSchema, account.authKind),
    { text: accountState(account), tone: account.limitedUntil ? "yellow" : "green" },
    sourceOf(account),
  ]);
  const columns = ["ACCOUNT", "PROVIDER", "KIND", "STATE", "SOURCE"].map((title) => ({ title }));
  return table(columns, rows, look);
}

/** A dash is a figure that is unknown, which is not the same as 0. */
export function usageTable(
  by: string,
  rows: UsageRow[],
  total: UsageTotals | undefined,
  look: Look,
): string[] {
  const figures = (usage: UsageTotals | undefined): string[] => [
    ...[usage?.inputTokens, usage?.cacheWriteTokens, usage?.cacheReadTokens, usage?.outputTokens].map(
      (count) => (count === undefined ? "-" : figure(count)),
    ),
    usage?.reportedCostUsd === undefined ? "-" : money(usage.reportedCostUsd),
    estimateOf(usage) ?? "-",
  ];
  const titles = ["INPUT", "CACHE WRITE", "CACHE READ", "OUTPUT", "REPORTED", "ESTIMATED"];
  return table(
    [{ title: by.toUpperCase() }, ...titles.map((title) => ({ title, align: "right" as const }))],
    [
      ...rows.map(({ key = "(none)", usage }) => [key, ...figures(usage)]),
      ["total", ...figures(total)].map((text): Cell => ({ text, tone: "bold" })),
    ],
    look,
  );
}

export function indexProgress({ done, total }: IndexProgress): string {
  return total === 0 ? "it is starting" : `it has read ${figure(done)} of ${counted(total, "session")}`;
}

export function ledgerDamage(lines: number): string {
  return `The ledger has ${counted(lines, "damaged line")}, so the usage of pruned sessions may be incomplete`;
}

export function hookState({ name, on, pending, pendingSince, error, failures }: HookStatus): string {
  const backlog = pendingSince && `${counted(pending, "notice")} pending since ${moment(pendingSince)}`;
  const tries = failures > 1 ? ` (${figure(failures)} times)` : "";
  const failure = error && `; ${oneLine(error)}${tries}`;
  return `${name} on ${on.join(", ")}: ${backlog ?? "nothing pending"}${failure ?? ""}`;
}

function runCounts({ live, max, queued, parked, released }: RunCounts): string {
  return `${live} live of ${max}, ${queued} queued, ${parked} parked${released > 0 ? `, ${released} released` : ""}`;
}

export function statusDetails(status: GetStatusResponse, look: Look): string[] {
  const { runs, forwarding, fleet, traces, index } = status;
  return details(
    {
      Pid: String(status.pid),
      Version: status.version,
      Started: status.startedAt && moment(status.startedAt),
      Runs: runs && runCounts(runs),
      "State folder": status.stateDir,
      "Operator socket": status.operatorSocket,
      "Runtime socket": status.runtimeSocket,
      TLS: status.tlsAddress,
      Metrics: status.metricsAddress,
      "Hosts run as": status.runAs,
      Sweep: nameOf(SweepSchema, status.sweep),
      Forwarding: forwarding && `${counted(forwarding.lagEvents, "event")} behind ${forwarding.url}`,
      Traces: traces && (traces.error ?? `${counted(traces.lagEvents, "event")} behind ${traces.url}`),
      Fleet: fleet && `node ${fleet.node}, ${counted(fleet.lagEvents, "event")} behind ${fleet.natsUrl}`,
      "Fleet error": fleet?.error,
      Stalled: [...(forwarding?.stalled ?? []), ...(fleet?.stalled ?? []), ...(traces?.stalled ?? [])]
        .map(({ sessionId, error }) => `${sessionId}: ${error}`)
        .join("\n"),
      Hooks: status.hooks.map(hookState).join("\n"),
      Index: index && (index.catchingUp ? `catching up; ${indexProgress(index.catchingUp)}` : "up to date"),
      "Index error": index?.error,
      "Ledger error": index?.damagedLedgerLines ? ledgerDamage(index.damagedLedgerLines) : undefined,
      Damaged: status.damagedSessionIds.join("\n"),
      "Storage error": status.storageError,
    },
    look,
  );
}
