// Runs in the guest, as root. It takes commands as JSON lines on a virtio-serial port, and answers each when it exits.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, createReadStream, existsSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const portPath = "/dev/virtio-ports/commands";
const env = { PATH: process.env.PATH, HOME: "/root", USER: "root", LANG: "C.UTF-8" };

while (!existsSync(portPath)) await sleep(50);
const port = openSync(portPath, "r+");

function send(message) {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(port, bytes, sent);
}

/** Output goes to files, since a daemon that the command leaves behind would hold a pipe open. */
async function run({ id, argv }) {
  const paths = [`/run/command-${id}.out`, `/run/command-${id}.err`];
  const files = paths.map((path) => openSync(path, "a"));
  const child = spawn(argv[0], argv.slice(1), { cwd: "/", env, detached: true, stdio: ["ignore", ...files] });
  const [code, signal] = await once(child, "exit");
  const [stdout, stderr] = paths.map((path) => readFileSync(path, "utf8"));
  for (const file of files) closeSync(file);
  for (const path of paths) rmSync(path);
  send({ id, code: code ?? 128 + constants.signals[signal], stdout, stderr });
}

createInterface({ input: createReadStream("", { fd: port }) }).on("line", (line) => run(JSON.parse(line)));
send({ id: "ready" });
