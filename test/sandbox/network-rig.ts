import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { until } from "../support/processes.js";
import { scriptedAgent } from "../support/scripted-agent.js";

/** Clients inside go past the proxy for 127.0.0.1, and through it for this. */
export const far = "127.0.0.2";

/** Listens until the test ends. */
export async function listen(server, host = far) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, host), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address();
  return { port, authority: `${host}:${port}`, url: `http://${host}:${port}`, sockets };
}

export const greeter = (host) =>
  listen(
    createServer((_, response) => response.end("hello")),
    host,
  );

/** A user's own proxy, which leads everything to one port of loopback. `seen` has what it was asked. */
export async function usersProxy(port) {
  const seen = [];
  const note = ({ method, url, headers }) => seen.push(`${method} ${url} ${headers["proxy-authorization"]}`);
  const server = createServer((request, response) => {
    note(request);
    response.writeHead(request.url.endsWith("/407") ? 407 : 200).end(`forwarded`);
  }).on("connect", (request, client) => {
    note(request);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(port, far).on("error", () => {})).pipe(client);
  });
  return { ...(await listen(server, "127.0.0.1")), seen };
}

/** Runs each prompt that starts with `$ ` in a shell. */
const shellScript = {
  capabilities: { sessionCapabilities: { resume: {} } },
  "session/resume": () => ({}),
  prompt: async (a) => {
    const command = a.text.startsWith("$ ") ? a.text.slice(2) : (a.data ?? "true");
    const result = await new Promise((resolve) =>
      a.cp.exec(command, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr })),
    );
    a.note(result);
    a.say("Ran it.");
  },
};

/** An agent in a folder of its own. It runs `otherwise` for a prompt that is no command. */
export function shellAgent(node, otherwise = undefined) {
  const folder = mkdtempSync(join(node.work, "run-"));
  return { folder, ...scriptedAgent(join(folder, "agent.mjs"), { ...shellScript, data: otherwise }) };
}

/** An interactive run in a sandbox. `sh` has its agent run a command, and gives `{code, stdout, stderr}`. */
export async function shellRun(node, launch = {}, { agent = shellAgent(node), request } = {}) {
  const defaults = { sandbox: true, worktree: agent.folder, supervision: "interactive", prompt: "" };
  const id = await node.launch(agent, { ...defaults, ...launch }, request);
  async function sh(command) {
    const count = agent.notes().length;
    await node.steer(id, `$ ${command}`);
    return until(() => agent.notes()[count], command);
  }
  const network = () =>
    node
      .events(id)
      .filter(({ kind }) => kind === "network")
      .map(({ data }) => `${data.host}:${data.port} ${data.decision} ${data.reason}`);
  async function close() {
    await node.close(id);
    return node.ended(id);
  }
  return { id, agent, sh, network, close };
}
