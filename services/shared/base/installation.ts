import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import manifest from "../../../package.json" with { type: "json" };

export const version: string = manifest.version;

/** A file of the build. The bundles lie side by side; a test that runs this source finds them in dist/. */
export function installedFile(name: string): string {
  const folder = import.meta.url.endsWith(".ts") ? "../../../dist/" : "./";
  return fileURLToPath(new URL(folder + name, import.meta.url));
}

export type Program = "jaahd" | "jaahd-index" | "jaah-acp-host" | "control-mcp" | "demo-agent" | "demo-node";

/** The command that runs a program of this installation. */
export function programCommand(program: Program): [string, ...string[]] {
  return [process.execPath, installedFile(`${program}.js`)];
}

/** A node runs dozens of hosts, so each gives up a little speed for a small heap. */
const hostNodeFlags = ["--optimize-for-size"];

/** The command of a session's host, without `--socket`. A container has the Node and the entry at other paths. */
export function hostCommand(
  sessionId: string,
  [node, ...entry]: [string, ...string[]] = programCommand("jaah-acp-host"),
): string[] {
  return [node, ...hostNodeFlags, ...entry, "--attach", sessionId];
}

/** The same for a host that starts ahead of its session. */
export function spareHostCommand(): string[] {
  const [node, ...entry] = programCommand("jaah-acp-host");
  return [node, ...hostNodeFlags, ...entry, "--spare"];
}

export type Bundle = "editor" | "list-prices" | "nats-client" | "otlp-exporter" | "outbound-proxy" | "web";

/**
 * The exports of code that only some runs need. It shares no module, and so no class, with its caller.
 * A host calls this before its agent starts: later on, the file may belong to the next release.
 */
export function loadBundle<Exports>(name: Bundle): Exports {
  return createRequire(import.meta.url)(installedFile(`${name}.bundle.js`)) as Exports;
}

/** Ends the process unless it runs on Linux. */
export function requireLinux(program: string): void {
  if (process.platform === "linux") return;
  process.stderr.write(`${program}: this is ${process.platform}, and the Jaah runtime runs only on Linux.\n`);
  process.exit(2);
}
