import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ServerReflection } from "../../gen/grpc/reflection/v1/reflection_pb.js";
import { ServerReflection as AlphaReflection } from "../../gen/grpc/reflection/v1alpha/reflection_pb.js";
import { Health } from "../../gen/health/v1/health_pb.js";
import { ConsoleService } from "../../gen/jaah/console/v1/console_service_pb.js";
import { AgentService } from "../../gen/jaah/runtime/v1/agent_service_pb.js";
import { OperatorService } from "../../gen/jaah/runtime/v1/operator_service_pb.js";
import { RuntimeService } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { statOf } from "../../services/shared/linux/proc.js";
import { reasonFor, runningNode } from "../support/node.js";
import { cannot } from "../support/tools.js";
import { asUser, isRoot, outsider, relayOn, resultOf, standInHost } from "./callers.js";
import { installForAll } from "./installation.js";
import { addAccount, signedIn } from "./key-search.js";

const ownServices = Object.values(import.meta.glob("../../gen/jaah/**/*_pb.ts", { eager: true }))
  .flatMap(Object.values)
  .filter((descriptor) => descriptor.kind === "service");

const rules = new Map([
  [RuntimeService, { socket: "runtime.sock", roles: ["host"], refusal: "NOT_RUN_HOST" }],
  [AgentService, { socket: "runtime.sock", roles: ["host", "agent"], refusal: "NOT_RUN_AGENT" }],
  [OperatorService, { socket: "operator.sock", roles: ["operator"], refusal: "NOT_OPERATOR" }],
  // Only `jaah web` serves it.
  [ConsoleService, { socket: "none" }],
]);

/** Calls every method on both sockets, and compares who was let in with the rules. */
async function expectRole(caller, role, sessionId) {
  const [got, wanted] = [{}, {}];
  for (const service of [...ownServices, Health, ServerReflection, AlphaReflection]) {
    const rule = ownServices.includes(service) ? rules.get(service) : { roles: [role] };
    for (const socket of ["runtime.sock", "operator.sock"]) {
      const client = caller.clientOf(service, socket);
      for (const method of service.methods) {
        const name = `${service.typeName}/${method.name} on ${socket}`;
        const result = await resultOf(client, method, { sessionId, requestId: `${sessionId}.none` });
        got[name] = /^(NOT_(RUN_|OPERATOR)|[A-Z][a-z]|INTERNAL)/.test(result) ? result : "let in";
        const served = rule.socket === undefined || rule.socket === socket;
        wanted[name] = served ? (rule.roles.includes(role) ? "let in" : rule.refusal) : "Unimplemented";
      }
    }
  }
  expect(Object.keys(got).length).toBeGreaterThan(60);
  expect(got).toEqual(wanted);
}

test("a host may call RuntimeService and its agent's verbs, and only for its own session", async () => {
  const node = await runningNode();
  const [host, { sessionId: foreign }] = await Promise.all([standInHost(node), standInHost(node)]);
  for (const method of RuntimeService.methods) {
    const request = { sessionId: foreign, requestId: `${foreign}.none` };
    expect(await resultOf(host.runtime, method, request), method.name).toBe("NOT_RUN_HOST");
  }
  await expectRole(host, "host", host.sessionId);
});

test("an operator may call OperatorService, and nothing of a run", async () => {
  const node = await runningNode();
  await standInHost(node);
  await expectRole(await outsider(node), "operator", "none");
});

test.skipIf(cannot(isRoot, "act as other users, which takes root"))(
  "another user may call nothing, even if the sockets are open to all",
  async () => {
    const node = await runningNode();
    for (const path of [node.root, node.home, node.operatorSocket, node.runtimeSocket])
      chmodSync(path, 0o777);
    const { sessionId } = await standInHost(node);
    const { execPath } = installForAll();
    await expectRole(await outsider(node, { prefix: asUser(54321), execPath }), "stranger", sessionId);
  },
);

test("the engine and all below it are their session's agent, however they are started or named", async () => {
  const node = await runningNode();
  await addAccount(node);
  const [engine, mcpChild, orphan] = ["", ") S 1 (a b", "x) R 0 0 0"].map((title) =>
    relayOn(node, { title }),
  );
  const [command, ...args] = mcpChild.argv;
  const agent = node.agent({
    data: { engine: engine.argv, orphan: orphan.argv },
    "session/new": async (a, { mcpServers: [server] }) => {
      a.cp.spawn(server.command, server.args, { stdio: "ignore" });
      a.cp.spawn("sh", ["-c", 'env -i "$@" &', "sh", ...a.data.orphan], { detached: true, stdio: "ignore" });
      process.argv = a.data.engine;
      // The test runner would rewrite a plain `import()`.
      await new Function("path", "return import(path)")(a.data.engine[1]);
      return { sessionId: a.sessionId };
    },
  });
  await standInHost(node);
  const launch = { ...signedIn, supervision: "interactive", mcp_servers: [{ name: "m", command, args }] };
  const sessionId = await node.launch(agent, launch);
  const [enginePid, mcpPid, orphanPid] = await Promise.all(
    [engine, mcpChild, orphan].map((one) => one.ready()),
  );
  expect(statOf(mcpPid)).toMatchObject({ parentPid: enginePid, comm: ") S 1 (a b" });
  await expect.poll(() => statOf(orphanPid).parentPid).toBe(statOf(enginePid).parentPid);

  for (const caller of [engine, mcpChild, orphan]) {
    expect((await caller.agent.taskStatus({})).sessionId).toBe(sessionId);
    const { requestId } = await caller.agent.inputRequest({ questions: [{ question: "May I?" }] });
    const answers = { q1: { values: ["yes"] } };
    expect(await reasonFor(caller.operator.answerRequest({ requestId, answers }))).toBe("NOT_OPERATOR");
    await expectRole(caller, "agent", sessionId);
  }
  expect((await node.client.listRequests({ sessionId })).requests).toHaveLength(3);
});

test("the bridge and the MCP server offer an agent's verbs and no other, for its own session", async () => {
  const node = await runningNode();
  const { sessionId: foreign } = await standInHost(node);
  const snake = ({ localName }) => localName.replace(/[A-Z]/g, "_$&").toLowerCase();
  const verbs = [RuntimeService, OperatorService].flatMap(({ methods }) =>
    methods.flatMap((method) => [snake(method), method.name, `${method.parent.typeName}/${method.name}`]),
  );
  const agent = node.agent({
    data: { verbs, foreign },
    prompt: async (a) => {
      for (const verb of a.data.verbs) {
        const bridged = await a.request(`_jaah.ai/${verb}`, {});
        a.note([bridged.error?.code, await a.tool(verb, {}).catch(({ code }) => code)]);
      }
      const own = await a.request("_jaah.ai/task_status", { sessionId: a.data.foreign });
      a.note([
        own.result.session_id,
        JSON.parse((await a.tool("task_status", {})).content[0].text).session_id,
      ]);
    },
  });
  const id = await node.launch(agent);
  await node.ended(id);
  expect(agent.notes()).toEqual([...verbs.map(() => [-32601, -32602]), [id, id]]);
});

test("a git filter whose script an agent has written is no operator when the service saves the worktree", async () => {
  const node = await runningNode();
  writeFileSync(join(node.work, "file"), "one");
  execFileSync(
    "sh",
    ["-c", "git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm first"],
    { cwd: node.work },
  );
  execFileSync("git", ["config", "filter.mine.clean", "sh clean.sh"], { cwd: node.work });
  const reply = join(node.root, "reply");
  const url = "http://localhost/jaah.runtime.v1.OperatorService/ListAccounts";
  const curl = `curl -s -o ${reply} --unix-socket ${node.operatorSocket} -H content-type:application/json -d {} ${url}`;
  const agent = node.agent({
    data: `${curl}; cat`,
    prompt: (a) => {
      a.fs.writeFileSync("clean.sh", a.data);
      a.fs.writeFileSync(".gitattributes", "file filter=mine");
      a.fs.writeFileSync("file", "two");
    },
  });
  await node.ended(await node.launch(agent, { create_worktree: true }));
  expect(JSON.parse(readFileSync(reply, "utf8")).code).toBe("permission_denied");
});
