import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Code, ConnectError } from "@connectrpc/connect";
import type { HostAttachResponse } from "../gen/jaah/runtime/v1/runtime_service_pb.js";
import { systemClock as clock, sleep } from "../services/shared/base/clock.js";
import { messageOf, reasonOf } from "../services/shared/base/errors.js";
import { requireLinux, version } from "../services/shared/base/installation.js";
import { limits } from "../services/shared/base/limits.js";
import { protocolLevel } from "../services/shared/base/protocol-level.js";
import { inert } from "../services/shared/base/terminal-text.js";
import { encodeTextWithBuffers } from "../services/shared/base/text-encoding.js";
import { becomeSubreaper, setMarker, shieldProcess } from "../services/shared/linux/libc.js";
import { runAttempt } from "./attempt/attempt.js";
import { inGuest } from "./guest.js";
import { type Registration, register } from "./link/register.js";
import { linkToService, type ServiceLink } from "./link/service-link.js";
import { openHostLog } from "./log.js";
import { awaitSession } from "./spare.js";

const usage = `Usage: jaah-acp-host --launch FILE [--socket PATH]

Runs one attempt of one agent. SIGHUP, SIGINT and SIGTERM close it.

  --launch FILE  a launch.json, which the host registers with the service
  --socket PATH  the service's runtime.sock, if it is not in the usual place
  --attach ID    in place of --launch, for a session that is registered already
  --spare        in place of --attach, for the service, which names the session on stdin

Exit codes: 0 the attempt was run and reported, 1 no service took it, 2 bad usage or a refused launch.
`;

class UsageError extends Error {}

function say(text: string): void {
  process.stderr.write(`jaah-acp-host: ${inert(text)}\n`);
}

/** Waits for a slot for as long as a service says so, and for a service or an operator for a minute. */
async function attach(
  link: ServiceLink,
  awaited: boolean,
  signalled: AbortSignal,
): Promise<HostAttachResponse> {
  const deadline = clock.monotonicMs() + limits.hostAttachMs;
  const request = { sessionId: link.sessionId, hostVersion: version, protocolLevel };
  const onRetry = (): void => {
    if (link.lostForMs() > limits.serviceGoneMs) throw new Error(`no service answers on ${link.socketPath}`);
  };
  for (;;) {
    try {
      return await link.call("hostAttach", request, { signal: signalled, onRetry });
    } catch (error) {
      if (signalled.aborted) throw new Error(`closed by ${signalled.reason} before the attempt began`);
      if (!awaited || reasonOf(error) !== "NOT_RUN_HOST" || clock.monotonicMs() > deadline) throw error;
      await sleep(clock, limits.hostPollMs, signalled);
    }
  }
}

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const flag = { type: "boolean" } as const;
  const { values } = parseArgs({
    options: { launch: text, attach: text, socket: text, spare: flag, help: flag, version: flag },
  });
  if (values.help || values.version) {
    process.stdout.write(values.help ? usage : `${version}\n`);
    return;
  }
  shieldProcess();
  const socket = values.socket && resolve(values.socket);
  let attachTo = values.attach;
  if (values.spare) {
    if (!socket || values.attach || values.launch)
      throw new UsageError("give --socket PATH with --spare, and nothing else; see --help");
    attachTo = await awaitSession(socket);
    if (attachTo === undefined) return;
  }
  const signalled = new AbortController();
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => signalled.abort(signal));

  let registration: Registration;
  if (values.launch !== undefined) registration = await register(clock, values.launch, socket);
  else if (attachTo && socket) registration = { sessionId: attachTo, runtimeSocket: socket, awaited: false };
  else throw new UsageError(`give ${attachTo ? "--socket PATH with --attach" : "--launch FILE"}; see --help`);
  const { sessionId, runtimeSocket, awaited } = registration;
  if (awaited) say(`waiting for an operator to call StartSession with host_pid ${process.pid}`);
  else if (values.launch)
    say(`hosting session ${sessionId}; follow it with \`jaah events ${sessionId} --follow\``);

  // Only now, or a service that was started on demand would have been adopted.
  becomeSubreaper();
  // A host that the service spawns has the session's host.log as its stderr. One with a launch file is a person's.
  const log = openHostLog({
    write: (line) => process.stderr.write(line),
    readable: values.launch !== undefined,
  });
  const link = linkToService({ clock, log, socketPath: runtimeSocket, sessionId });
  const given = await attach(link, awaited, signalled.signal);
  const attachment = given.isGuest ? inGuest(given) : given;
  setMarker(attachment.marker);
  await runAttempt({ clock, log, link, attachment, signalled: signalled.signal });
}

function isUsersFault(error: unknown): boolean {
  if (error instanceof ConnectError)
    return error.code === Code.InvalidArgument || error.code === Code.AlreadyExists;
  return (
    error instanceof UsageError || String((error as { code?: unknown }).code).startsWith("ERR_PARSE_ARGS")
  );
}

requireLinux("jaah-acp-host");
encodeTextWithBuffers();
// A terminal that has gone must not take the host with it.
process.stderr.on("error", () => {});
// A crash's message could quote what the agent said, the key included. Its place in the code cannot.
process.on("uncaughtException", (error) => {
  say(`crashed with ${error.name}\n${error.stack?.match(/^ {4}at .*/gm)?.join("\n")}`);
  process.exit(1);
});
main().then(
  () => process.exit(0),
  (error: unknown) => {
    say(messageOf(error));
    process.exit(isUsersFault(error) ? 2 : 1);
  },
);
