// The test stands in for a guest: its launcher only says where the socket is.

import { existsSync, readFileSync } from "node:fs";
import http2 from "node:http2";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { createClient } from "@connectrpc/connect";
import { expect, onTestFinished, test } from "vitest";
import { AgentService } from "../../gen/jaah/runtime/v1/agent_service_pb.js";
import { Cause } from "../../gen/jaah/runtime/v1/event_pb.js";
import { OperatorService } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { RuntimeService } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import { transportTo } from "../../services/shared/client/connection.js";
import { relayOn, resultOf } from "../security/callers.js";
import { reasonFor, scratchNode } from "../support/node.js";
import { kill, until } from "../support/processes.js";
import { addLauncher } from "./rig.js";

const [secret, other] = ["a".repeat(32), "b".repeat(32)];
const sending = (value) => ({ headers: { "jaah-host-secret": value } });

async function nodeWithStandIn(options) {
  const node = scratchNode();
  const tell = 'echo "$1" > "$0.new"; mv "$0.new" "$0"; exec sleep 600';
  addLauncher(node, "stand-in", {
    command: ["sh", "-c", tell, `${node.root}/{session_id}.socket`, "{socket}"],
  });
  node.service = await node.start(options);
  await node.client.putAccount({ account: { slug: "work" }, key: "sk-fake-0123456789abcdef" });
  return node;
}

async function openGuest(node) {
  const authenticate = { method_id: "key", key_meta: "key" };
  const launch = { launcher: "stand-in", supervision: "interactive", accounts: ["work"], authenticate };
  const sessionId = await node.launch({ argv: ["unused"] }, launch);
  const told = join(node.root, `${sessionId}.socket`);
  const socketPath = await until(() => existsSync(told) && readFileSync(told, "utf8").trim());
  const { transport, close } = transportTo({ socketPath });
  onTestFinished(close);
  const clientOf = (service) => createClient(service, transport);
  const runtime = clientOf(RuntimeService);
  const end = async () => {
    kill((await node.session(sessionId)).host_pid);
    return node.ended(sessionId);
  };
  return { sessionId, socketPath, clientOf, runtime, end, disconnect: close };
}

/** How each of a host's verbs comes out for a caller with this secret. */
async function resultsOf({ runtime, sessionId }, value) {
  const withSecret = (call) => (request, options) =>
    call(request, { ...options, ...(value && sending(value)) });
  const client = Object.fromEntries(Object.entries(runtime).map(([name, call]) => [name, withSecret(call)]));
  const request = { sessionId, requestId: `${sessionId}.q` };
  return new Set(
    await Promise.all(RuntimeService.methods.map((method) => resultOf(client, method, request))),
  );
}

test("every verb of a host needs the first attach's secret, also after the service was killed", async () => {
  const node = await nodeWithStandIn();
  const guest = await openGuest(node);
  const { runtime, sessionId } = guest;
  const refused = new Set(["NOT_RUN_HOST"]);

  expect(await resultsOf(guest, undefined)).toEqual(refused);
  expect(await resultsOf(guest, "too-short")).toEqual(refused);
  expect(await reasonFor(runtime.accountKey({ sessionId }, sending(secret)))).toBe("NOT_RUN_HOST");

  const attachment = await runtime.hostAttach({ sessionId, protocolLevel: 2 }, sending(secret));
  expect(attachment.callerEnv).toEqual({});
  expect(await resultsOf(guest, undefined)).toEqual(refused);
  expect(await resultsOf(guest, other)).toEqual(refused);

  await node.stop("SIGKILL");
  await node.start();
  await node.retrying(() => runtime.hostAttach({ sessionId, protocolLevel: 2 }, sending(secret)));
  expect(await resultsOf(guest, undefined)).toEqual(refused);
  expect(await resultsOf(guest, other)).toEqual(refused);
  expect((await runtime.accountKey({ sessionId }, sending(secret))).key).toBe("sk-fake-0123456789abcdef");
  expect(await reasonFor(runtime.accountKey({ sessionId }, sending(secret)))).toBe("KEY_SPENT");
  expect(readFileSync(node.pathOf(sessionId, "records.jsonl"), "utf8")).not.toContain(secret);
  await guest.end();
});

test("of hosts that attach at once, one gets the attempt", async () => {
  const node = await nodeWithStandIn();
  const { runtime, sessionId, end } = await openGuest(node);

  const attach = (letter) => reasonFor(runtime.hostAttach({ sessionId }, sending(letter.repeat(32))));
  const results = await Promise.all([..."abcdefgh"].map(attach));

  expect(results.sort()).toEqual([...Array(7).fill("NOT_RUN_HOST"), "no error"]);
  await end();
});

test("an attempt's socket serves its own session alone, no operator's verb, and goes with the attempt", async () => {
  const node = await nodeWithStandIn();
  const [own, neighbour] = [await openGuest(node), await openGuest(node)];
  await own.runtime.hostAttach({ sessionId: own.sessionId }, sending(secret));
  await neighbour.runtime.hostAttach({ sessionId: neighbour.sessionId }, sending(other));

  for (const value of [secret, other])
    expect(await resultsOf({ ...own, sessionId: neighbour.sessionId }, value)).toEqual(
      new Set(["NOT_RUN_HOST"]),
    );
  const operator = own.clientOf(OperatorService);
  const results = await Promise.all(OperatorService.methods.map((method) => resultOf(operator, method)));
  expect(new Set(results)).toEqual(new Set(["Unimplemented"]));
  await own.clientOf(AgentService).inputRequest({ id: "q", questions: [{ id: "a", question: "Which?" }] });
  expect((await node.client.listRequests({})).requests).toMatchObject([{ sessionId: own.sessionId }]);

  const stream = own.runtime
    .controlWait({ sessionId: own.sessionId }, sending(secret))
    [Symbol.asyncIterator]();
  await stream.next();
  await own.runtime.attemptEnd(
    { sessionId: own.sessionId, report: { cause: Cause.CLOSED } },
    sending(secret),
  );
  expect((await own.end()).end.cause).toBe("closed");
  expect(existsSync(dirname(own.socketPath))).toBe(false);
  await expect(async () => {
    for (;;) await stream.next().then(({ done }) => done && Promise.reject(new Error("ended")));
  }).rejects.toThrow();
  expect(existsSync(neighbour.socketPath)).toBe(true);
  await neighbour.end();
});

test("the agent of a run on the node cannot attach in a guest's place", async () => {
  const node = await nodeWithStandIn();
  const guest = await openGuest(node);
  const agent = node.agent({
    data: guest,
    prompt: (a) => {
      const headers = ["-H", "content-type: application/json", "-H", `jaah-host-secret: ${"c".repeat(32)}`];
      const call = [
        "-d",
        JSON.stringify({ sessionId: a.data.sessionId }),
        "http://localhost/jaah.runtime.v1.RuntimeService/HostAttach",
      ];
      a.say(
        String(a.cp.execFileSync("curl", ["-s", "--unix-socket", a.data.socketPath, ...headers, ...call])),
      );
    },
  });

  const { of } = await node.ended(await node.launch(agent));

  expect(of("assistant_message").at(-1).data.text).toContain("permission_denied");
  await guest.runtime.hostAttach({ sessionId: guest.sessionId }, sending(secret));
  await guest.end();
});

test("a guest's unfinished calls are bounded, and keep neither its host nor a neighbour from calling", async () => {
  const node = await nodeWithStandIn();
  const [own, neighbour] = [await openGuest(node), await openGuest(node)];
  await own.runtime.hostAttach({ sessionId: own.sessionId }, sending(secret));
  const session = http2.connect("http://localhost", { createConnection: () => connect(own.socketPath) });
  session.on("error", () => {});
  onTestFinished(() => session.destroy());
  const statuses = [];
  const headers = {
    ":method": "POST",
    ":path": `/${RuntimeService.typeName}/EventsAppend`,
    "content-type": "application/proto",
  };
  const calls = Array.from({ length: limits.arrivingCalls + 20 }, () =>
    session
      .request(headers)
      .on("error", () => {})
      .on("response", (reply) => statuses.push(reply[":status"])),
  );
  for (const call of calls) call.write(Buffer.alloc(1000));

  await expect.poll(() => statuses).toEqual(Array(20).fill(503));
  await own.runtime.hostAttach({ sessionId: own.sessionId }, sending(secret));
  await neighbour.clientOf(AgentService).taskStatus({});
  for (const call of calls) call.close(http2.constants.NGHTTP2_CANCEL);
  await node.retrying(() => own.clientOf(AgentService).taskStatus({}));
  await Promise.all([own.end(), neighbour.end()]);
});

test("an attempt ends when its host has lost its connection, though the launcher lives", async () => {
  const node = await nodeWithStandIn({ fakeClock: true });
  const { runtime, sessionId, disconnect } = await openGuest(node);
  await runtime.hostAttach({ sessionId }, sending(secret));
  for (const _ of [1, 2]) await node.service.advance(limits.guestSilenceMs);
  expect((await node.session(sessionId)).state).toBe("starting");

  disconnect();
  await until(async () => {
    await node.service.advance(limits.guestSilenceMs);
    return (await node.session(sessionId)).state === "ended";
  });

  const { end } = await node.ended(sessionId);
  expect(end).toMatchObject({
    cause: "host_lost",
    message: expect.stringContaining("had no connection for 1m"),
  });
});

test("a launcher is nobody on the node's own sockets", async () => {
  const node = scratchNode();
  const relay = relayOn(node);
  addLauncher(node, "astray", { command: relay.argv });
  await node.start();
  const sessionId = await node.launch({ argv: ["unused"] }, { launcher: "astray" });

  expect(await relay.ready()).toBe((await node.session(sessionId)).host_pid);
  expect(await reasonFor(relay.runtime.hostAttach({ sessionId }, sending(secret)))).toBe("NOT_RUN_HOST");
  expect(await reasonFor(relay.operator.getStatus({}))).toBe("NOT_OPERATOR");
});
