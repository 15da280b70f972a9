// The guest of global-setup.ts. Files use it one after the other, and each leaves jaahd running as it found it.
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { inject } from "vitest";
import { jsonLines } from "../support/processes.js";
import { guestCommands } from "./commands.js";

async function call(method, ...args) {
  const sent = request({ socketPath: inject("guestSocket"), method: "POST", agent: false });
  const [response] = await once(sent.end(JSON.stringify({ method, args })), "response");
  const { result, error } = await json(response);
  if (error !== undefined) throw new Error(error);
  return result;
}

const commands = guestCommands((argv) => call("exec", argv));
const logOf = (id, home) => `${home}/sessions/${id}/events.jsonl`;
const systemHome = "/var/lib/jaah";

export const guest = {
  ...commands,
  powerCycle: () => call("powerCycle"),

  /** Read from the log, since each start of `jaah` costs seconds here. */
  events: async (id, home = systemHome) => jsonLines((await commands.run(`cat ${logOf(id, home)}`)).stdout),

  /** Calls the operator's API, with no start of Node. */
  async operate(method, request = {}, { user = "root", socketDir = "/run/jaah" } = {}) {
    const body = JSON.stringify(request);
    const head = `POST /jaah.runtime.v1.OperatorService/${method} HTTP/1.0\r\nHost: localhost\r\n`;
    const sent = `${head}Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
    const encoded = Buffer.from(sent).toString("base64");
    const send = `socat -t 60 - UNIX:${socketDir}/operator.sock,shut-none`;
    const reply = await commands.sh(`echo ${encoded} | base64 -d | ${send}`, { user });
    if (!reply.startsWith("HTTP/1.1 200")) throw new Error(`${method}: ${reply}`);
    return JSON.parse(reply.split("\r\n\r\n")[1]);
  },

  /** Waits for a session's first event of a kind. */
  async event(id, kind, home = systemHome) {
    return JSON.parse(await commands.until(`grep -s -m1 '"kind":"${kind}"' ${logOf(id, home)}`));
  },
};
