// The guest's /usr/local: this machine's Node and npm, the packed package, and what the tests run in there.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { repository } from "../support/processes.js";

/** In the guest, the folder of `jaah-runtime.tgz` and `scripted-agent.mjs`. */
export const guestFiles = "/usr/local/share/test";

const npmCache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "jaah-ci/system/npm");

/** Without what `npm run` adds, which would point a nested npm at this checkout. */
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")));
env.PATH += ":/usr/sbin:/sbin";

const output = (program, ...args) =>
  execFileSync(program, args, { cwd: repository, env, encoding: "utf8", stdio: "pipe" }).trim();

function addNode(prefix) {
  const npmCli = realpathSync(join(dirname(process.execPath), "npm"));
  cpSync(process.execPath, join(prefix, "bin/node"));
  cpSync(join(npmCli, "../.."), join(prefix, "lib/node_modules/npm"), { recursive: true });
  symlinkSync("../lib/node_modules/npm/bin/npm-cli.js", join(prefix, "bin/npm"));
}

/** The guest has no network. So its npm gets the cache that an installation on this machine has filled. */
function addOfflineCache(prefix, files) {
  cpSync(join(npmCache, "_cacache"), join(files, "npm/_cacache"), { recursive: true });
  const settings = [
    "offline=true",
    "update-notifier=false",
    `cache=${guestFiles}/npm`,
    `registry=${output("npm", "config", "get", "registry")}`,
  ];
  mkdirSync(join(prefix, "etc"));
  writeFileSync(join(prefix, "etc/npmrc"), `${settings.join("\n")}\n`);
}

/** Writes the disk, with the package as it was last built. Unless `installed`, it is there only as a tarball. */
export function writePayload(diskPath, { installed }) {
  const scratch = `${diskPath}.parts`;
  const prefix = join(scratch, "local");
  const files = join(prefix, "share/test");
  const tarball = join(files, "jaah-runtime.tgz");
  mkdirSync(files, { recursive: true });
  addNode(prefix);
  cpSync(`${repository}test/system/command-server.mjs`, join(files, "command-server.mjs"));
  cpSync(`${repository}test/support/scripted-agent.mjs`, join(files, "scripted-agent.mjs"));

  const packed = output("npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", files);
  renameSync(join(files, packed.split("\n").at(-1)), tarball);
  const target = installed ? prefix : join(scratch, "trial");
  const cached = ["--cache", npmCache, "--prefer-offline", "--no-audit"];
  output("npm", "install", "--global", "--prefix", target, ...cached, tarball);
  addOfflineCache(prefix, files);

  output("mkfs.ext4", "-q", "-d", prefix, diskPath, "2G");
  rmSync(scratch, { recursive: true });
}
