// The commands that start and end a session's guest, from config.toml as it is now.

import { dirname } from "node:path";
import { durationMs } from "@bufbuild/protobuf/wkt";
import type { Config } from "../../../gen/jaah/store/v1/config_pb.js";
import { hostCommand, installedFile } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import { invalidLaunch } from "../../shared/launch/invalid.js";
import { expandMarkers, type MarkerValues } from "../../shared/state/config-launcher.js";
import type { RunUser } from "../run-user/run-user.js";
import { containerCommands, engineOf } from "./container.js";
import type { GuestCommands, GuestPlace } from "./place.js";
import { runtimeFiles } from "./runtime-files.js";

export type GuestConfig = Pick<Config, "launchers" | "container">;

/** Gives what makes the commands for one attempt. It refuses a launcher or an engine that this node lacks. */
export function commandsFor(
  { launchers, container }: GuestConfig,
  chosen: { launcher?: string; container?: string },
  user: RunUser,
): (place: GuestPlace) => GuestCommands {
  const { launcher: name = "", container: image } = chosen;
  if (image) {
    const engine = engineOf(container, user);
    const { args = [], node, attachTimeout } = container ?? {};
    return (place) => ({
      ...containerCommands({ engine, image, user, node, args: expandMarkers(args, valuesOf(place)) }, place),
      title: `the container of ${image}`,
      attachMs: attachTimeout ? durationMs(attachTimeout) : limits.containerAttachMs,
    });
  }
  const launcher = new Map(Object.entries(launchers)).get(name);
  if (launcher === undefined) throw unknownLauncher(name, Object.keys(launchers));
  return (place) => ({
    command: expandMarkers(launcher.command, valuesOf(place)),
    stop: expandMarkers(launcher.stop, valuesOf(place)),
    title: `the launcher ${name}`,
    attachMs: launcher.attachTimeout ? durationMs(launcher.attachTimeout) : limits.launcherAttachMs,
  });
}

function unknownLauncher(name: string, known: string[]): Error {
  const others = known.length > 0 ? `it has ${known.join(", ")}` : "it has none";
  return invalidLaunch(
    "launcher",
    `the service knows no launcher ${JSON.stringify(name)} (${others}); add [launchers.NAME] to config.toml, and run jaah service restart`,
  );
}

function valuesOf({ sessionId, attempt, socket, worktree, workDir, mounts }: GuestPlace): MarkerValues {
  const runtime = runtimeFiles(socket).map(({ source }) => ({ source, path: source, isWritable: false }));
  return {
    session_id: sessionId,
    attempt: String(attempt),
    socket,
    worktree,
    work_dir: workDir,
    package: dirname(dirname(installedFile("jaahd.js"))),
    host: hostCommand(sessionId),
    mounts: [...runtime, ...mounts].flatMap(({ isWritable, source, path }) => [
      isWritable ? "--bind" : "--ro-bind",
      source,
      path,
    ]),
  };
}
