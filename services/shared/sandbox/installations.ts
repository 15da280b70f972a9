// What a program needs beside itself, judged by where it lies. All paths are real ones.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside, parentsOf } from "../linux/real-paths.js";

export interface Installation {
  paths: string[];
  /** What leads a version manager to its folder, which it would look for under the sandbox's HOME. */
  env?: Record<string, string>;
}

/** Folders that hold nothing but programs, by the end of their path, each with the variable that names it. */
const managers: Record<string, string | undefined> = {
  "/.pyenv": "PYENV_ROOT",
  "/.rbenv": "RBENV_ROOT",
  "/.nodenv": "NODENV_ROOT",
  "/.goenv": "GOENV_ROOT",
  "/.jenv": "JENV_ROOT",
  "/.asdf": "ASDF_DATA_DIR",
  "/.volta": "VOLTA_HOME",
  "/share/mise": "MISE_DATA_DIR",
  "/.rustup": "RUSTUP_HOME",
  "/nix/store": undefined,
  "/.linuxbrew": undefined,
};

/** A folder with one of these is a virtual environment, a conda prefix, a Go or a JDK. */
const toolchainMarks = ["pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg"];

/** What `make install` and its like put beside `bin`. */
const prefixFolders = ["lib", "lib64", "libexec", "include", "share", "boot"];

/** What the programs of a folder need. The folder is among the paths. */
export function installationOfFolder(folder: string, home: string): Installation {
  const whole = wholeInstallationOf(folder);
  if (whole) return whole;
  const prefix = dirname(folder);
  if (!["bin", "sbin"].includes(basename(folder)) || isInside(home, prefix)) return { paths: [folder] };
  // Programs keep their logins in ~/.local/share.
  if (prefix === join(home, ".local")) return { paths: [folder, join(prefix, "lib")] };
  if (basename(prefix) === ".cargo") return withRustup(folder, join(dirname(prefix), ".rustup"));
  if (toolchainMarks.some((mark) => existsSync(join(prefix, mark)))) return { paths: [prefix] };
  return { paths: [folder, ...prefixFolders.map((name) => join(prefix, name))] };
}

/** What one program needs. A folder of other things that it lies in is not among the paths. */
export function installationOfProgram(program: string, home: string): Installation {
  const folder = dirname(program);
  if (basename(folder) === "bin") return installationOfFolder(folder, home);
  return wholeInstallationOf(folder) ?? { paths: [program] };
}

/** The nearest folder with a package.json, as for an agent that is run from its checkout. */
export function packageOf(script: string, home: string): string | undefined {
  return parentsOf(script)
    .filter((folder) => !isInside(home, folder))
    .find((folder) => existsSync(join(folder, "package.json")));
}

function wholeInstallationOf(folder: string): Installation | undefined {
  const outermostFirst = [folder, ...parentsOf(folder)].reverse();
  for (const path of outermostFirst) {
    const ending = Object.keys(managers).find((name) => path.endsWith(name));
    const variable = ending && managers[ending];
    if (ending) return { paths: [path], env: variable ? { [variable]: path } : {} };
    // A package's dependencies may be anywhere in it.
    if (basename(path) === "node_modules") return { paths: [path] };
  }
  return undefined;
}

function withRustup(folder: string, rustup: string): Installation {
  return existsSync(rustup) ? { paths: [folder, rustup], env: { RUSTUP_HOME: rustup } } : { paths: [folder] };
}
