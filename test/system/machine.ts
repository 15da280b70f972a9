// One QEMU process, from boot to power-off, and the line to the command server in it.
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { start } from "../support/processes.js";

const bootMs = 300_000;

function qemuCommand({ image, dir, memoryMb = 2048, kernelArgs = [], qemuArgs = [] }) {
  const commandLine = ["root=/dev/vda", "rw", "console=ttyS0", "quiet", "mitigations=off", ...kernelArgs];
  const disk = (name) => ["-drive", `file=${join(dir, name)},format=raw,if=virtio,cache=unsafe`];
  return [
    // QEMU must not outlive a test run that is killed.
    ["setpriv", "--pdeathsig", "KILL"],
    ["qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", String(memoryMb)],
    ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"],
    ["-kernel", join(image, "kernel"), "-initrd", join(image, "initrd"), "-append", commandLine.join(" ")],
    disk("root.img"),
    disk("payload.img"),
    ["-device", "virtio-rng-pci"],
    ["-serial", `file:${join(dir, "console.log")}`],
    ["-device", "virtio-serial-pci"],
    ["-chardev", "stdio,id=commands,signal=off"],
    ["-device", "virtserialport,chardev=commands,name=commands"],
    qemuArgs,
  ].flat();
}

/** Boots from the disks in `dir`, and resolves once the guest takes commands. */
export async function startMachine(options) {
  const qemu = start(qemuCommand(options), { input: null });
  const replies = new EventEmitter();
  createInterface({ input: qemu.child.stdout }).on("line", (line) => {
    const { id, ...reply } = JSON.parse(line);
    replies.emit(String(id), reply);
  });

  async function replyTo(id) {
    const first = await Promise.race([once(replies, String(id)), qemu.done]);
    if (Array.isArray(first)) return first[0];
    const screen = readFileSync(join(options.dir, "console.log"), { encoding: "utf8", flag: "a+" });
    throw new Error(`the guest has stopped:\n${first.stderr}${screen.slice(-4000)}`);
  }

  const deadline = setTimeout(() => qemu.child.kill("SIGKILL"), bootMs);
  await replyTo("ready").finally(() => clearTimeout(deadline));

  let nextId = 0;
  return {
    exec(argv) {
      const id = nextId++;
      qemu.child.stdin.write(`${JSON.stringify({ id, argv })}\n`);
      return replyTo(id);
    },
    exited: qemu.done,
    kill: () => qemu.child.kill("SIGKILL"),
  };
}
