import { once } from "node:events";
import { readFileSync } from "node:fs";
import * as http2 from "node:http2";
import { connect } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { afterAll, describe, expect, test } from "vitest";
import { OperatorService } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { isChange } from "../../services/control/operations/change-lines.js";
import { limits } from "../../services/shared/base/limits.js";
import { asking, echoing, fleetStatus, nodeConfig, operator } from "../fleet/fleet.js";
import { natsServer, noNats } from "../fleet/nats.js";
import { project } from "../landing/project.js";
import { certify, tlsConfig } from "../support/certificates.js";
import { scratchNode } from "../support/node.js";
import { jsonLines, until } from "../support/processes.js";
import { lacks } from "../support/tools.js";
import { openConsole } from "../web/server/console.js";

const me = `uid:${process.getuid()}`;
const logOf = (node) => jsonLines(readFileSync(join(node.home, "jaahd.log"), "utf8"));

/** Who did what to a session, in order. */
const changesTo = (node, id) =>
  logOf(node)
    .filter(({ actor, session_id }) => actor && session_id === id)
    .map(({ actor, msg, result }) => `${actor} ${result === "OK" ? msg : result}`);

const isSkipped = noNats || lacks("openssl");

describe.skipIf(isSkipped)("the log", async () => {
  if (isSkipped) return test("needs nats-server and openssl");
  const nats = await natsServer({ onEnd: afterAll });
  const config = `log_level = "debug"\n${nodeConfig(nats, "a")}${tlsConfig}`;
  const node = scratchNode({ config, onEnd: afterAll });
  const ca = certify(node.home, "ca").cert;
  certify(node.home, "node", "ca");
  await node.start();
  await until(async () => (await fleetStatus(node)).error === undefined);

  test("has the actor of a call of each changing verb, also if it fails", async () => {
    for (const { localName, methodKind, name } of OperatorService.methods.filter(isChange)) {
      const call = node.client[localName]({});
      if (methodKind === "unary") await call.catch(() => {});
      else for await (const _ of call);
      const lines = logOf(node).filter(({ method, level }) => method === name && level !== "debug");
      const level = /Prune/.test(name) ? "info" : "warn";
      expect(lines, name).toMatchObject([{ actor: me, level }]);
    }
  });

  test("says who did what by the socket, TLS, the fleet and the console, and holds none of their words", async () => {
    const { cert, key } = certify(node.home, "alice", "ca");
    const server = `https://${(await node.client.getStatus({})).tlsAddress}`;
    const tls = ["--server", server, "--ca", ca, "--cert", cert, "--key", key];
    const desk = operator(nats);
    const asBob = (...args) => desk.jaah(args, { env: { USER: "bob" } });
    const bob = `fleet:bob@${hostname()}`;
    const agent = node.agent(asking);

    await node.client.putAccount({ account: { slug: "work" }, key: "sk-private-0123456789abcdef" });
    await node.client.deleteAccount({ slug: "work" });
    await asBob("run", "private prompt", "--session", "s", "--keep-open", "--detach", "--", ...agent.argv);
    const { requestId } = await node.request("s");
    await node.jaah([...tls, "answer", requestId, "private answer"]);
    await node.jaah([...tls, "answer", requestId, "sqlite"]);
    await node.inState("s", "idle");
    await asBob("steer", "s", "private steer");
    await asBob("rm", "s");
    await node.close("s");
    await node.ended("s");
    const web = await openConsole(node, ["--no-open"]);
    await until(async () => (await fleetStatus(node)).lagEvents === 0n);
    await web.operator.removeSession({ sessionId: "s" }).finally(() => web.stop());

    expect(changesTo(node, "s")).toEqual([
      `${bob} started`,
      "tls:alice ANSWER_INVALID",
      "tls:alice answered",
      `${bob} steered`,
      `${bob} KEPT`,
      `${me} closed`,
      `${me} removed`,
    ]);
    expect(logOf(node).filter(({ account }) => account === "work")).toMatchObject([
      { actor: me, msg: "stored an account" },
      { actor: me, msg: "removed an account" },
    ]);
    expect(JSON.stringify(logOf(node))).not.toMatch(/private|sqlite/);
  });

  test("says who landed a result, and who pruned its session", async () => {
    const repo = project(node);
    const id = await repo.work("echo two > notes");
    await repo.land(id);
    await until(async () => (await fleetStatus(node)).lagEvents === 0n);
    await node.client.pruneSessions({ olderThan: {} });
    expect(changesTo(node, id)).toEqual([`${me} started`, `${me} landed`, `${me} removed`]);
  });

  test("has a run that failed as a warning", async () => {
    const id = await node.launch(node.agent({ prompt: () => process.exit(3) }));
    const ended = () =>
      logOf(node).find(({ msg, session_id }) => msg === "attempt ended" && session_id === id);
    expect(await until(ended)).toMatchObject({ level: "warn", outcome: "failed" });
  });

  test.each([
    ["cancels its stream", (stream) => stream.close(http2.constants.NGHTTP2_CANCEL)],
    ["resets its stream", (stream) => stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR)],
    ["drops its connection", (_, socket) => socket.destroy()],
  ])("has a client that %s as cancelled", async (_, hangUp) => {
    const watches = () => logOf(node).filter(({ method }) => method === "WatchSessions");
    const before = watches().length;
    const socket = connect(node.operatorSocket);
    const session = http2
      .connect("http://localhost", { createConnection: () => socket })
      .on("error", () => {});
    const path = `/${OperatorService.typeName}/WatchSessions`;
    const stream = session.request({ ":method": "POST", ":path": path, "content-type": "application/grpc" });
    await once(stream.end(encodeEnvelope(0, new Uint8Array())), "data");
    hangUp(
      stream.on("error", () => {}),
      socket,
    );
    expect(await until(() => watches()[before])).toMatchObject({ result: "Canceled", level: "debug" });
    session.destroy();
  });
});

test("the log names retention as the actor of what it removes", async () => {
  const node = scratchNode({ config: 'retention = "30m"' });
  const service = await node.start({ fakeClock: true });
  const id = await node.launch(node.agent(echoing));
  await node.ended(id);
  await service.jump(limits.retentionEveryMs);
  await expect.poll(() => changesTo(node, id)).toEqual([`${me} started`, "retention removed"]);
});
