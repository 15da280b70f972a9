// A launcher whose host reaches the service only through this process, as across the wall of a virtual machine.
// Usage: relay-launcher.mjs FOLDER SOCKET HOST...
import { spawn } from "node:child_process";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";

const [folder, socket, program, ...args] = process.argv.slice(2);
const inside = join(folder, `relay-${process.pid}.sock`);

createServer((near) => pipeline(near, connect(socket), near, () => {})).listen(inside, () => {
  spawn(program, [...args, "--socket", inside], { stdio: "inherit" }).on("exit", (code) =>
    process.exit(code ?? 1),
  );
});
