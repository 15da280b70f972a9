// The built-in launcher, for podman and docker.
import { basename, join } from "node:path";
import type { ContainerConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { hostCommand } from "../../shared/base/installation.js";
import { invalidLaunch } from "../../shared/launch/invalid.js";
import { findProgram } from "../../shared/linux/find-program.js";
import type { RunUser } from "../run-user/run-user.js";
import type { GuestCommands, GuestMount, GuestPlace } from "./place.js";
import { runtimeFiles } from "./runtime-files.js";

/**
 * The runtime's own folder inside. It is a mount, and so is each entry in it, as those cannot be renamed. Else an
 * agent that is root there could put its own socket in the host's way, and so learn the secret.
 */
const own = "/.jaah";

export interface Container {
  /** The program and its global flags. */
  engine: string[];
  image: string;
  args: string[];
  node?: string;
  user: RunUser;
}

export function engineOf(config: ContainerConfig | undefined, user: RunUser): string[] {
  if (config?.engine.length) return config.engine;
  const found = ["podman", "docker"].find((name) => findProgram(name, user.env().PATH, []));
  if (found) return [found];
  throw invalidLaunch(
    "container",
    "neither podman nor docker is on PATH; install one, or set [container] engine",
  );
}

export function containerCommands(
  container: Container,
  place: GuestPlace,
): Pick<GuestCommands, "command" | "stop"> {
  const { engine, image, args } = container;
  const isPodman = engine.some((word) => basename(word).startsWith("podman"));
  const name = `jaah-${place.sessionId}-${place.id}`;
  const mounts = [...runtimeMounts(container, place), ...place.mounts];
  const flags = [
    "--rm",
    `--name=${name}`,
    `--label=jaah.session=${place.sessionId}`,
    "--stop-timeout=0",
    "--security-opt=no-new-privileges",
    "--entrypoint=",
    "--workdir=/",
    `--env=HOME=${homeIn(place.workDir)}`,
    ...userFlags(container.user, isPodman),
    `--tmpfs=${own}:mode=755`,
    ...mounts.map(mountFlag),
  ];
  const host = hostCommand(place.sessionId, [join(own, "node"), join(own, "dist/jaah-acp-host.js")]);
  const socket = join(own, "socket", basename(place.socket));
  return {
    command: [...engine, "run", ...flags, ...args, image, ...host, "--socket", socket],
    stop: [...engine, "rm", "--force", "--volumes", ...(isPodman ? ["--ignore"] : []), name],
  };
}

/** It lasts over a resume, and so do the conversations that an agent keeps there. */
export function homeIn(workDir: string): string {
  return join(workDir, "user");
}

/** The run's user is the same inside, so files come out as theirs. */
function userFlags({ uid, identity }: RunUser, isPodman: boolean): string[] {
  const ids = `--user=${uid}:${identity.gid ?? process.getegid?.()}`;
  return isPodman && uid !== 0 ? ["--userns=keep-id", ids] : [ids];
}

function runtimeMounts({ node }: Container, { socket }: GuestPlace): GuestMount[] {
  const files = runtimeFiles(socket, node || undefined);
  return files.map(({ name, source }) => ({ source, path: join(own, name), isWritable: false }));
}

/** Docker, and podman from 4.1, read the value as a line of CSV. An older podman takes no quotes. */
function mountFlag({ source, path, isWritable }: GuestMount): string {
  const quoted = (field: string): string =>
    /[,"\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
  const fields = ["type=bind", `source=${source}`, `target=${path}`, ...(isWritable ? [] : ["readonly"])];
  return `--mount=${fields.map(quoted).join(",")}`;
}
