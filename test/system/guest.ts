// A Debian guest with systemd and cgroup v2, under software emulation and with no network card.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { repository, run } from "../support/processes.js";
import { guestCommands } from "./commands.js";
import { startMachine } from "./machine.js";
import { writePayload } from "./payload.js";

async function cachedImage() {
  const { code, stdout, stderr } = await run([`${repository}test/system/image.sh`]);
  if (code !== 0) throw new Error(`the guest's image could not be built:\n${stderr.slice(-4000)}`);
  return stdout.trim();
}

/**
 * Boots a guest from disks of its own, which `stop` removes. It has the package in /usr/local, or with
 * `installed: false` only its tarball. Other options: `qemuArgs`, `kernelArgs` and `memoryMb`.
 */
export async function bootGuest({ installed = true, ...options } = {}) {
  const image = await cachedImage();
  const dir = mkdtempSync(join(tmpdir(), "jaah-guest-"));
  let machine: Awaited<ReturnType<typeof startMachine>>;

  async function stop() {
    machine?.kill();
    await machine?.exited;
    rmSync(dir, { recursive: true, force: true });
  }

  /** Powers the guest off as its owner would, and boots it again. Gives the time that the first half took. */
  async function powerCycle() {
    const startMs = performance.now();
    // The reply may not get out.
    machine.exec(["systemctl", "poweroff"]).catch(() => {});
    await machine.exited;
    const powerOffMs = performance.now() - startMs;
    machine = await startMachine({ image, dir, ...options });
    return { powerOffMs };
  }

  try {
    execFileSync("cp", ["--reflink=auto", join(image, "root.img"), dir]);
    writePayload(join(dir, "payload.img"), { installed });
    machine = await startMachine({ image, dir, ...options });
  } catch (error) {
    await stop();
    throw error;
  }
  const exec = (argv) => machine.exec(argv);
  return { ...guestCommands(exec), exec, powerCycle, stop };
}
