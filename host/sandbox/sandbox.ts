// An attempt's sandbox. The agent and each check get namespaces of their own, with the same files and ways out.
import { renameSync, writeFileSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { create } from "@bufbuild/protobuf";
import { OnDenied, type Sandbox, SandboxSchema } from "../../gen/jaah/runtime/v1/sandbox_pb.js";
import { messageOf } from "../../services/shared/base/errors.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Mount } from "../../services/shared/linux/bubblewrap.js";
import type { Loopback } from "../../services/shared/linux/loopback.js";
import { bootId, isAlive, type ProcessRef } from "../../services/shared/linux/proc.js";
import type { AttemptRecord } from "../../services/shared/sandbox/layout.js";
import { checkPins } from "../../services/shared/sandbox/pins.js";
import { StepFailure } from "../acp/step.js";
import {
  type HostServer,
  type Place,
  type ProgramStart,
  type Started,
  signalGroup,
} from "../process/place.js";
import { enterSandbox } from "./enter.js";
import { loginMounts, removeMountPoints } from "./login.js";
import { type Network, type NetworkOptions, openNetwork } from "./network/network.js";
import { type View, viewOf } from "./view.js";

export interface SandboxOptions extends NetworkOptions {
  runtimeSocket: string;
  cgroup: string | undefined;
}

interface Prepared {
  view: View;
  network: Network;
  ports: Record<HostServer, number>;
}

/** Above the ports that the kernel hands out, and those that development servers like. */
const firstOwnPort = 61_100;

export function createSandbox(options: SandboxOptions): Place {
  const { launch, attachment, profile } = options;
  const startedAt = Math.floor(options.clock.now() / 1000);
  const hostServers = new Map<HostServer, Server>();
  const sockets = new Set<Socket>();
  let prepared: Prepared | undefined;
  let login: Mount[] = [];
  let inits: ProcessRef[] = [];

  function needPrepared(): Prepared {
    if (prepared === undefined) throw new Error("the sandbox could not be made");
    return prepared;
  }

  function record({ layout, grants, repositories }: View, init: ProcessRef): void {
    inits = [...inits.filter(isAlive), init];
    const content: AttemptRecord = {
      folders: grants.writable,
      repositories,
      startedAt,
      bootId: bootId(),
      inits: inits.map(({ pid, startTicks }) => ({ pid, startTicks: String(startTicks) })),
    };
    const path = layout.attemptRecord(attachment.attempt);
    writeFileSync(`${path}.new`, JSON.stringify(content), { flush: true });
    renameSync(`${path}.new`, path);
  }

  function accept(socket: Socket, serve: (socket: Socket) => void): void {
    socket.on("error", () => {});
    if (sockets.size >= limits.sandboxConnections) return void socket.destroy();
    sockets.add(socket.once("close", () => sockets.delete(socket)));
    socket.allowHalfOpen = true;
    serve(socket.setNoDelay());
  }

  function routesOf({ network, ports }: Prepared, isAgent: boolean): Map<number, (socket: Socket) => void> {
    const routes = new Map(network.ports);
    for (const name of isAgent ? (["gateway", "control"] as const) : []) {
      routes.set(
        ports[name],
        (socket) => hostServers.get(name)?.emit("connection", socket) || socket.destroy(),
      );
    }
    return routes;
  }

  async function start(program: ProgramStart): Promise<Started> {
    const { view, network } = needPrepared();
    if (program.isAgent) login = loginMounts(attachment.account, profile, view.layout.agentHome);
    const routes = routesOf(needPrepared(), program.isAgent);
    const { child, init, servers } = await enterSandbox({
      ...program,
      env: network.environment({ ...view.env, ...program.env }),
      bwrap: view.bwrap,
      cgroup: options.cgroup,
      mounts: view.mounts(program.isAgent ? login : []),
      seccompFile: view.layout.seccompFile,
      ports: [...routes.keys()],
      onReady(first): void {
        checkPins(view.pins, first.pid);
        record(view, first);
      },
    });
    for (const [index, serve] of [...routes.values()].entries())
      servers[index]?.on("connection", (socket) => accept(socket, serve)).on("error", () => {});
    child.once("exit", () => {
      for (const server of servers) server.close();
    });
    return { child, signalGroup: (signal) => signalGroup(init.pid, signal), reaperPid: init.pid };
  }

  return {
    async prepare(): Promise<void> {
      try {
        const view = await viewOf(launch, attachment, options.runtimeSocket);
        const network = openNetwork(options);
        const gateway = freePort(firstOwnPort, network);
        prepared = { view, network, ports: { gateway, control: freePort(gateway + 1, network) } };
      } catch (error) {
        throw new StepFailure("sandbox", messageOf(error), { reason: "sandbox_failed" });
      }
    },
    start,
    loopbackOf: (name): Loopback => ({
      async listen(server: Server): Promise<number> {
        hostServers.set(name, server);
        return needPrepared().ports[name];
      },
      // Nothing else can reach a sandbox's loopback.
      admits: () => true,
    }),
    sandbox(): Sandbox {
      const { view, network } = needPrepared();
      return create(SandboxSchema, {
        writable: view.grants.writable,
        readable: view.grants.readable,
        allowHost: network.allowHost,
        allowPort: launch.allowPort,
        onDenied: launch.onDenied || OnDenied.DENY,
        readOnly: launch.readOnly,
        notes: [...view.notes, ...network.notes],
      });
    },
    close(): string[] {
      for (const socket of sockets) socket.destroy();
      removeMountPoints(login);
      return prepared?.network.close() ?? [];
    },
  };
}

function freePort(port: number, network: Network): number {
  return network.ports.has(port) ? freePort(port + 1, network) : port;
}
