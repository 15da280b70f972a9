import { lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { type Clock, sleep } from "../../services/shared/base/clock.js";
import { programCommand } from "../../services/shared/base/installation.js";
import { limits } from "../../services/shared/base/limits.js";
import type { CallVerb } from "../../services/shared/client/control-tools.js";
import type { Loopback } from "../../services/shared/linux/loopback.js";
import { layoutOf } from "../../services/shared/sandbox/layout.js";
import type { ControlServer } from "./http-server.js";

const pollMs = 100;

export interface ControlOptions {
  clock: Clock;
  runtimeSocket: string;
  workDir: string;
  loopback: Loopback;
  isSandboxed: boolean;
  attempt: number;
  callVerb: CallVerb;
  /** A listing then asks the service for it. */
  hasResultSchema: boolean;
}

/** The `control` MCP server of one attempt. */
export interface Control {
  /** Its entry in the agent's list of MCP servers. Over HTTP the host serves it, which saves a process. */
  offer(overHttp: boolean): Promise<McpServer>;
  wasListed(): boolean;
  /**
   * Resolves when the agent has listed the tools of a server that still runs, and has had time to take them in.
   * It gives up at a deadline, and when the attempt is over.
   */
  awaitListing(isOver: () => boolean): Promise<void>;
  close(): void;
}

export function createControl({
  clock,
  runtimeSocket,
  workDir,
  loopback,
  isSandboxed,
  attempt,
  callVerb,
  hasResultSchema,
}: ControlOptions): Control {
  /** The stdio server makes this file when it is listed, and writes to it as it exits. */
  const listedName = `control-listed.${attempt}`;
  const listedFile = join(isSandboxed ? layoutOf(workDir).tmp : workDir, listedName);
  let server: ControlServer | undefined;
  let isOverHttp = false;
  let listedOverHttp = false;
  const listing = (): Stats | undefined => lstatSync(listedFile, { throwIfNoEntry: false });
  const wasListed = (): boolean => listedOverHttp || listing() !== undefined;
  const isInUse = (): boolean => (isOverHttp ? listedOverHttp : listing()?.size === 0);

  async function serve(): Promise<string> {
    const { startControlServer } = await import("./http-server.js");
    const onListed = (): void => {
      listedOverHttp = true;
    };
    server = await startControlServer({ callVerb, hasResultSchema, onListed }, loopback);
    return server.url;
  }

  async function offerHttp(): Promise<McpServer> {
    isOverHttp = true;
    return { type: "http", name: "control", url: await serve(), headers: [] };
  }

  async function offerStdio(): Promise<McpServer> {
    const [command, ...program] = programCommand("control-mcp");
    const way = isSandboxed
      ? ["--listed-file", join("/tmp", listedName), "--url", await serve()]
      : ["--listed-file", listedFile, "--socket", runtimeSocket];
    const args = [...program, ...way];
    if (hasResultSchema) args.push("--result-schema");
    return { name: "control", command, args, env: [] };
  }

  return {
    offer: async (overHttp) => (overHttp ? offerHttp() : offerStdio()),
    wasListed,
    async awaitListing(isOver): Promise<void> {
      const deadlineMs = clock.monotonicMs() + limits.toolListingMs;
      while (!isInUse() && !isOver() && clock.monotonicMs() < deadlineMs) await sleep(clock, pollMs);
      if (isInUse()) await sleep(clock, limits.toolRegistrationMs);
    },
    close: () => server?.close(),
  };
}
