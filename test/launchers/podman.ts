// Real podman with a store of its own, and an image that is made of this machine's programs.
import { execFileSync, spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { cannot, lacks } from "../support/tools.js";

export const image = "localhost/jaah-test";

export const lacksPodman = () => lacks("podman") || cannot(process.getuid() === 0, "run podman as root");

/** The programs that any small image has, git, and the `ps` that Droid needs. */
function imagePrograms() {
  const packages = ["coreutils", "dash", "bash", "grep", "sed", "findutils"];
  const listed = execFileSync("dpkg", ["--listfiles", ...packages], { encoding: "utf8" });
  const names = [...listed.matchAll(/^(?:\/usr)?\/bin\/(.+)$/gm)].map(([, name]) => name);
  return [...names, "git", "ps", "setsid", "which"].map((name) => `/usr/bin/${name}`);
}

/** A Node that needs no library of its own, as those of conda do. */
function plainNode() {
  const candidates = [process.execPath, ...process.env.PATH.split(":").map((folder) => join(folder, "node"))];
  const isPlain = (path) =>
    existsSync(path) && !execFileSync("ldd", [path], { encoding: "utf8" }).includes("libnode");
  return realpathSync(candidates.find(isPlain));
}

function makeRootFileSystem(root) {
  for (const name of ["bin", "lib", "lib64"]) {
    mkdirSync(join(root, "usr", name), { recursive: true });
    symlinkSync(`usr/${name}`, join(root, name));
  }
  const paths = imagePrograms();
  // It fails for the scripts among them.
  const listed = spawnSync("ldd", [...paths, plainNode()], { encoding: "utf8" }).stdout;
  const libraries = new Set(listed.match(/\/\S+(?= \(0x)/g));
  const libc = [...libraries].find((path) => path.endsWith("/libc.so.6"));
  const others = ["librt.so.1", "libutil.so.1"].map((name) => join(dirname(libc), name));
  for (const path of [...paths, ...libraries, ...others, "/etc/ssl/certs/ca-certificates.crt"])
    cpSync(realpathSync(path), join(root, path.replace(/^\/lib/, "/usr/lib")));
  mkdirSync(join(root, "tmp"));
  execFileSync("chmod", ["1777", join(root, "tmp")]);
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\n");
}

/**
 * Podman runs in a mount namespace that hides the machine's cgroups, so it makes none. It pulls nothing.
 * Its containers have no network, or with `network: "host"` that of the service.
 */
export function scratchPodman({ onEnd = onTestFinished } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "pod-"));
  const engine = [
    ...["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/fs/cgroup && exec "$@"', "sh", "podman"],
    ...["root", "runroot", "tmpdir"].map((name) => `--${name}=${join(folder, name)}`),
    ...["--cgroup-manager=cgroupfs", "--events-backend=none"],
  ];
  const podman = (...args) =>
    execFileSync(engine[0], [...engine.slice(1), ...args], { encoding: "utf8", stdio: "pipe" });
  onEnd(() => {
    spawnSync(engine[0], [...engine.slice(1), "rm", "--all", "--force", "--time=0"]);
    rmSync(folder, { recursive: true, force: true });
  });

  makeRootFileSystem(join(folder, "files"));
  execFileSync("tar", ["-C", join(folder, "files"), "-cf", join(folder, "image.tar"), "."]);
  const settings = ['ENTRYPOINT ["/no/such/program"]', "ENV TOOLCHAIN=from-the-image"];
  podman("import", ...settings.map((setting) => `--change=${setting}`), join(folder, "image.tar"), image);

  return {
    containers: () => podman("ps", "--all", "--external", "--quiet").split("\n").filter(Boolean),
    inspect: () => podman("inspect", ...podman("ps", "--quiet").split("\n").filter(Boolean)),
    /** The table `[container]`. */
    config({ network = "none", args = [] } = {}) {
      const limits = ["--cgroups=disabled", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"];
      const all = [...limits, "--pull=never", `--network=${network}`, ...args];
      const keys = { engine, args: all, node: plainNode() };
      return `[container]\n${Object.entries(keys)
        .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
        .join("")}`;
    },
  };
}

/** The engine's flags that put these folders of commands on a container's PATH, each with the installation that it is in. */
export function flagsToShow(path) {
  const installations = new Set(path.map((folder) => dirname(folder)).filter((folder) => folder !== "/usr"));
  return [
    ...[...installations].map((folder) => `--volume=${folder}:${folder}:ro`),
    `--env=PATH=${path.join(":")}:/usr/bin`,
  ];
}
