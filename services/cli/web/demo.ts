import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { programCommand } from "../../shared/base/installation.js";
import { createOperatorClient } from "../../shared/client/connection.js";
import type { DemoPlaces } from "../../shared/client/demo-places.js";
import { allowListed } from "../../shared/launch/environment.js";
import { operatorSocketIn } from "../../shared/state/paths.js";
import type { CommandConnection } from "../connection/connect.js";
import { remoteRecovery, withRetries } from "../connection/reconnect.js";

export interface Demo {
  /** Resolves once its runs are launched. */
  ready: Promise<{ node: CommandConnection; folder: string }>;
  /** Rejects when its keeper has left, and never resolves. */
  lost: Promise<never>;
  /** Resolves once its processes and folders are gone. */
  stop(): Promise<void>;
}

/** Starts a scratch node, under a keeper that removes it when this process ends in any way. */
export function startDemo(): Demo {
  const [program, ...args] = programCommand("demo-node");
  const callerEnv = allowListed(process.env);
  // In a session of its own, so that a SIGKILL of this process's group leaves it to clean up.
  const keeper = spawn(program, args, { env: callerEnv, detached: true, stdio: ["pipe", "pipe", "inherit"] });
  const left = once(keeper, "exit");
  const lost = left.then(() => Promise.reject(new Error("the demo's node has stopped")));

  async function connect(): Demo["ready"] {
    const [line] = await Promise.race([once(createInterface(keeper.stdout), "line"), lost]);
    const { root, home, repository } = JSON.parse(line) as DemoPlaces;
    const unretried = createOperatorClient({ socketPath: operatorSocketIn(home) });
    // The keeper starts the service again, so there is nothing to do but wait.
    const recovery = remoteRecovery(home);
    const client = withRetries(unretried, recovery);
    const node = {
      client,
      unretried,
      onBreak: recovery.afterBreak,
      callerEnv: { ...callerEnv, TMPDIR: root },
    };
    return { node, folder: repository };
  }

  return {
    ready: connect(),
    lost,
    async stop(): Promise<void> {
      keeper.stdin.destroy();
      await left;
    },
  };
}
