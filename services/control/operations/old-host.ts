import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";

/** The keys of a launch that a host of protocol level 1 skips, as it does any field that it does not know. */
function keysIgnoredAtLevel1(launch: Launch): string[] {
  const isUsed = {
    sandbox: launch.sandbox,
    setup: launch.setup.length > 0,
    verify: launch.verify.length > 0,
    result_schema: launch.resultSchema !== undefined,
    attachments: launch.attachments.length > 0,
    release_after: launch.releaseAfter !== undefined,
    "limits.work_timeout": launch.limits?.workTimeout !== undefined,
    "limits.memory": launch.limits?.memory !== undefined,
    "limits.cpus": launch.limits?.cpus !== undefined,
    "limits.max_processes": launch.limits?.maxProcesses !== undefined,
    effort: Boolean(launch.effort),
    options: Object.keys(launch.options).length > 0,
    stall: launch.stall !== undefined,
    pass_env: launch.passEnv.length > 0,
    "the variables of an MCP server": launch.mcpServers.some(({ variables }) => variables.length > 0),
  };
  return Object.entries(isUsed).flatMap(([key, used]) => (used ? key : []));
}

/** Why a host may not run a launch, if it may not. Only a host that a user or a launcher has started can be older than its service. */
export function oldHostProblem(host: { level: number; version: string }, launch: Launch): string | undefined {
  const ignored = host.level < 2 ? keysIgnoredAtLevel1(launch) : [];
  if (ignored.length === 0) return undefined;
  return `the host is of release ${host.version}, which would ignore ${ignored.join(", ")}; upgrade it, or go without`;
}
