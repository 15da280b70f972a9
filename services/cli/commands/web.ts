import { type Command, InvalidArgumentError } from "commander";
import { loadBundle } from "../../shared/base/installation.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { connect, isForFleet, isRemote } from "../connection/connect.js";
import { UsageError } from "../terminal/exit.js";
import { printJsonLines, printLines } from "../terminal/output.js";
import type { WebProgram } from "../web/main.js";

interface WebFlags extends FormatFlag {
  port?: number;
  open: boolean;
  demo?: boolean;
}

const examples = `
The link holds a secret, and works until you stop the command.

Examples:
  jaah web --demo
  jaah web --port 7700 --no-open`;

export function addWeb(program: Command): void {
  program
    .command("web")
    .description("look after your runs in a browser")
    .option("--port <port>", "listen on this port of 127.0.0.1 (default: a free one)", portNumber)
    .option("--no-open", "only print the link")
    .option("--demo", "serve a scratch node with runs of the demo agent; it needs no key")
    .addOption(formatFlag())
    .addHelpText("after", examples)
    .action(web);
}

function portNumber(value: string): number {
  if (!/^\d{1,5}$/.test(value) || Number(value) > 65535)
    throw new InvalidArgumentError("Write a number up to 65535.");
  return Number(value);
}

async function web({ port, open, demo = false, format }: WebFlags, command: Command): Promise<void> {
  if (demo && (isRemote(command) || isForFleet(command)))
    throw new UsageError("--demo serves a node of its own, and takes no --server or --fleet");
  await loadBundle<WebProgram>("web").serveConsole({
    // With a port that is known beforehand, an earlier listener could leave a script in the console's origin.
    port: port ?? 0,
    open,
    demo,
    server: command.optsWithGlobals<{ server?: string }>().server,
    connect: () => connect(command),
    onLink: (url) => (format === "json" ? printJsonLines([JSON.stringify({ url })]) : printLines([url])),
  });
}
