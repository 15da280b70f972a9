import type { ChildProcess } from "node:child_process";
import { closeSync, realpathSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { messageOf } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { setMarker } from "../../shared/linux/libc.js";
import { signalProcess } from "../../shared/linux/sweep.js";
import { commandsFor, type GuestConfig } from "../guests/commands.js";
import { prepareFolders } from "../guests/folders.js";
import { heldUntilSocket } from "../guests/held-start.js";
import { keepShort, launcherLogName, openLauncherLog } from "../guests/launcher-log.js";
import { socketFoldersIn } from "../guests/socket-folders.js";
import { runStop } from "../guests/stop.js";
import { dueAttempt, liveAttempt } from "../session/queries.js";
import { storedProcess } from "../session/settings.js";
import type { Attempt, State } from "../session/state.js";
import type { StoredGuest } from "../session/state-attempt.js";
import type { Sessions } from "../store/sessions.js";
import { spawnDetached } from "./detached.js";
import { encloseHost } from "./enclose.js";
import { type Host, processIdOf } from "./hosts.js";
import type { HostStart, Killed, Launcher } from "./launcher.js";
import type { LocalLauncherOptions } from "./local-launcher.js";
import { sweepAttempt } from "./sweep.js";

const idBytes = 8;

export interface GuestLauncherOptions extends LocalLauncherOptions {
  sessions: Sessions;
  guestConfig: GuestConfig;
  /** Serves a host's attempt on a socket of its own. */
  listen(host: Host, path: string): Promise<{ drop(): void; isConnected(): boolean }>;
}

/** Hosts that a command puts in a guest. That command is the registered process, and the attempt lasts as long as it. */
export function createGuestLauncher(options: GuestLauncherOptions): Launcher {
  const { sessions, runUser, runtimeSocket, serviceCgroup, clock, log } = options;
  const stateDir = realpathSync(sessions.folders.stateDir);
  const socketFolders = socketFoldersIn(stateDir);
  const logOf = (sessionId: string): string => sessions.folders.pathOf(sessionId, launcherLogName);
  /** By the guest's id: the launchers that this service has spawned and still holds back. */
  const held = new Map<string, ChildProcess>();
  /** By the guest's id: what gives up its socket and its timer. */
  const releases = new Map<string, Promise<() => void>>();

  function attemptOf({ sessionId, guest }: Host): Attempt | undefined {
    const state = sessions.queue.states.get(sessionId);
    const attempt = state && liveAttempt(state);
    return attempt?.start.guest?.id === guest?.id ? attempt : undefined;
  }

  async function start(state: State, { marker, onExit }: HostStart): ReturnType<Launcher["start"]> {
    const { sessionId } = state;
    const user = runUser.withEnvironment(await sessions.texts.callerEnv(state));
    const commandsAt = commandsFor(options.guestConfig, state.settings, user);
    const { launch = create(LaunchSchema) } = await sessions.texts.created(state);
    const attempt = dueAttempt(state);
    const folders = await prepareFolders(
      { user, stateDir, runtimeSocket, nowMs: clock.now() },
      launch,
      attempt,
    );
    const id = newId(idBytes);
    const socket = socketFolders.socketOf(id);
    const { command, ...stored } = commandsAt({ ...folders, sessionId, attempt, id, socket });

    const output = openLauncherLog(logOf(sessionId));
    try {
      socketFolders.make(id);
      const stdio = ["pipe" as const, output, output];
      const { child, process } = await spawnDetached(user, heldUntilSocket(command, socket), {
        env: user.env(),
        stdio,
      });
      held.set(id, child.once("exit", onExit));
      const guest = { ...stored, id };
      // An engine's helpers may serve other containers, so the sweep must not take them for the attempt's.
      if (state.settings.container) return { process, guest };
      setMarker(marker, process.pid);
      return { process, guest, cgroup: encloseHost(serviceCgroup, state, process) };
    } catch (error) {
      letGo(id);
      socketFolders.remove(id);
      throw error;
    } finally {
      closeSync(output);
    }
  }

  function letGo(id: string): void {
    held.get(id)?.stdin?.destroy();
    held.delete(id);
  }

  async function serve(host: Host, guest: StoredGuest): Promise<() => void> {
    const { sessionId, attempt, process, marker } = host;
    const { id } = guest;
    try {
      socketFolders.make(id);
      socketFolders.writeNote({
        stateDir,
        sessionId,
        attempt,
        guest,
        process: storedProcess(process),
        marker: Number(marker),
      });
      const listener = await options.listen(host, socketFolders.socketOf(id));
      host.isConnected = listener.isConnected;
      const stopWatching = keepShort(clock, logOf(host.sessionId));
      return () => {
        listener.drop();
        stopWatching();
      };
    } catch (error) {
      host.givenUp ??= `its socket could not be made: ${messageOf(error)}`;
      signalProcess(host.process, "SIGKILL");
      return () => {};
    } finally {
      letGo(id);
    }
  }

  async function kill(host: Host): Promise<Killed> {
    const { guest, sessionId } = host;
    if (guest === undefined) throw new Error("a launcher's attempt has no guest");
    (await releases.get(guest.id))?.();
    releases.delete(guest.id);
    socketFolders.remove(guest.id);
    letGo(guest.id);
    // A launcher that is still making its guest could finish that after `stop`.
    if (attemptOf(host)?.fence === undefined)
      await sweepAttempt({ ...host, cgroup: undefined }, { clock, log, search: false });
    const state = sessions.queue.states.get(sessionId);
    const env = state && (await sessions.texts.callerEnv(state).catch(() => undefined));
    const notes = await runStop(env ? runUser.withEnvironment(env) : runUser, clock, guest);
    for (const note of notes) log.error({ session_id: sessionId }, note);
    const remains = await sweepAttempt(host, { clock, log, search: true });
    socketFolders.removeNote(guest.id);
    return { remains, notes };
  }

  /** A session's folder may have been deleted while no service ran. The supervisor ends those that are damaged. */
  function killOrphans(): void {
    const states = [
      ...sessions.queue.states.values(),
      ...[...sessions.damaged.values()].map(({ state }) => state),
    ];
    const ids = states.flatMap((state) => liveAttempt(state)?.start.guest?.id ?? []);
    for (const { sessionId, attempt, guest, process, marker } of socketFolders.keepOnly(ids)) {
      log.warn({ session_id: sessionId }, "ending a guest whose session has gone");
      const known = { sessionId, attempt, guest, process: processIdOf(process), marker: BigInt(marker) };
      kill({ ...known, tree: [], attached: false, child: false }).catch((error: unknown) =>
        log.error({ session_id: sessionId, cause: messageOf(error) }, "a guest could not be ended"),
      );
    }
  }

  killOrphans();
  return {
    start,
    async find(host) {
      const { guest } = host;
      if (guest === undefined) return;
      if (!releases.has(guest.id)) releases.set(guest.id, serve(host, guest));
      await releases.get(guest.id);
    },
    roleOf(host, evidence) {
      // Through the node's sockets a launcher, or a host that it has become, would get round the fence.
      if (evidence.by !== "channel") return "stranger";
      const { secretSha256, isAttach } = evidence;
      const fence = attemptOf(host)?.fence;
      const isHost = secretSha256 !== undefined && (fence === undefined ? isAttach : fence === secretSha256);
      return isHost ? "host" : "agent";
    },
    kill,
  };
}
