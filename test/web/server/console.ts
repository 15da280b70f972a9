import { request } from "node:http";
import { text } from "node:stream/consumers";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ConsoleService } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { until } from "../../support/processes.js";

/** The clients that the page has. */
export function clientsOf(baseUrl, token) {
  const withToken = (next) => (call) => {
    call.header.set("authorization", `Bearer ${token}`);
    return next(call);
  };
  const transport = createConnectTransport({ baseUrl, interceptors: [withToken] });
  return {
    operator: createClient(OperatorService, transport),
    console: createClient(ConsoleService, transport),
  };
}

/** Waits for the link of a `jaah web --format json` that has been started. */
export async function consoleOf(started) {
  await until(() => {
    if (started.child.exitCode !== null) throw new Error(`jaah web left: ${started.output.stderr}`);
    return started.output.stdout.endsWith("\n");
  });
  const { url } = JSON.parse(started.output.stdout);
  const { origin, port, hash } = new URL(url);
  const token = hash.replace("#token=", "");
  return {
    ...started,
    ...clientsOf(origin, token),
    url,
    origin,
    port,
    token,
    stop(signal = "SIGTERM") {
      started.child.kill(signal);
      return started.done;
    },
    /** A request with any path and headers, which `fetch` would tidy. */
    async raw(path, { body, ...options } = {}) {
      const response = await new Promise((resolve, reject) => {
        request({ host: "127.0.0.1", port, path, agent: false, ...options }, resolve)
          .on("error", reject)
          .end(body);
      });
      return { status: response.statusCode, headers: response.headers, body: await text(response) };
    },
  };
}

/** Runs `jaah web` on a scratch node. The test must `stop` it. */
export function openConsole(node, args = [], options = {}) {
  return consoleOf(node.spawn("jaah", ["web", "--format", "json", ...args], options));
}

/** A whole log, read from its end. */
export async function readBackwards(client, sessionId, pageSize) {
  const lines = [];
  let beforeSeq = 0n;
  do {
    const page = await client.readEvents({ sessionId, beforeSeq, pageSize, verbatim: true });
    lines.unshift(...page.lines);
    beforeSeq = page.nextBeforeSeq;
  } while (beforeSeq > 0n);
  return lines.map((line) => `${line}\n`).join("");
}

/** An agent that makes as many tool calls as its prompt says. */
export const flooding = {
  prompt: (a) => {
    for (let n = 0; n < Number(a.text); n++)
      a.update({ sessionUpdate: "tool_call", toolCallId: `t${n}`, title: "t", status: "completed" });
  },
};
