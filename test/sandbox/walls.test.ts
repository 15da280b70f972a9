// The sandbox's column of docs/security.md. Each try is made on what the test has set up, and first shown to work outside.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { addAccount, holdsKey, key } from "../security/key-search.js";
import { isRunning, kill, processesIn, until } from "../support/processes.js";
import { canDo, cannotRun, deployments, shellAgent, useNodes } from "./rig.js";

const newNode = useNodes();

async function serving(listenOn, answer = () => "reached") {
  const server = createServer((request, response) => response.end(answer(request)));
  await once(server.listen(listenOn), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address();
}

const anyPort = { port: 0, host: "127.0.0.1" };

describe.skipIf(cannotRun).each([...deployments, "root"])("%s", (deployment) => {
  test("an agent reaches no file, socket, port or process but its own", async () => {
    const openingDescriptor = ["bash", "-c", 'exec 150</etc/hostname "$@"', "bash"];
    const node = await newNode(deployment, { wrapper: openingDescriptor });
    node.sh('echo secret > ~/nats.creds; echo "# mine" > ~/.bashrc');
    const { port } = await serving(anyPort);
    await serving({ path: join(node.userHome, "tmux.sock"), readableAll: true, writableAll: true });
    await serving({ path: `\0${node.root}` });
    const other = await node.launch(node.agent(), {
      prompt: "",
      supervision: "interactive",
      session_id: "other",
    });
    const { host_pid: otherHost } = await node.inState(other, "idle");
    const [otherAgent] = readFileSync(`/proc/${otherHost}/task/${otherHost}/children`, "utf8").split(" ");
    const sockets = deployment === "system" ? join(node.home, "sockets") : node.home;

    const tries = `${canDo}
      can read-home cat $ROOT/user/nats.creds
      can change-start-up-files "echo x >> $ROOT/user/.bashrc"
      can reach-a-users-socket curl -sf --unix-socket $ROOT/user/tmux.sock http://x/
      can reach-an-abstract-socket '${node.execPath} -e "net.connect(String.fromCharCode(0) + process.env.ROOT, process.exit)"'
      can reach-the-nodes-loopback curl -sf --noproxy '"*"' http://127.0.0.1:${port}/
      can see-the-runtime-socket test -S ${sockets}/runtime.sock
      can see-another-run ls ${node.home}/work/other
      can see-its-process cat /proc/${otherAgent}/cmdline "|" grep scripted-agent
      can signal-it kill -0 ${otherAgent}
      can see-the-service cat /proc/${node.service.pid}/cmdline "|" grep jaahd
      can use-a-keyring 'perl -e "exit(syscall(${process.arch === "x64" ? 250 : 219}, 0, -2, 1) < 0)"'
      can use-an-inherited-descriptor test -e /proc/self/fd/150`;
    const all = [...tries.matchAll(/^ +can (\S+)/gm)].map(([, name]) => name);
    const { said: outside } = await node.outcomeOf(
      await node.launch(node.agent(), { prompt: tries, env: { ROOT: node.root } }),
    );
    expect(outside.split("\n")).toEqual(all);

    const further = `
      can see-the-state ls ${node.home}/accounts "||" ls ${node.home}/sessions "||" ls ${node.home}/config.toml
      can see-the-operator-socket test -e ${sockets}/operator.sock
      can see-run test -e /run
      can read-passwords cat /etc/shadow
      can change-the-runtime touch ${node.installed}/dist/x
      can change-the-system touch /usr/x
      can undo-a-mount umount /usr "||" mount -o remount,rw /usr
      can change-the-kernels-settings test -w /proc/sys/kernel/core_pattern
      can make-a-vsock 'perl -e "socket(S, 40, 1, 0) or die"'
      can have-a-network-card 'grep -v -e lo: -e "|" /proc/net/dev'
      can have-a-capability 'grep "^CapEff.*[1-9]" /proc/self/status'
      can work touch file /tmp/file '~/file'`;
    const { said, of } = await node.inside(tries + further);
    expect(said).toBe("work");
    expect(of("session_start")[0].data).toMatchObject({
      key_in_env: false,
      sandbox: { writable: expect.arrayContaining([node.work]), on_denied: "deny" },
    });
  });
});

describe.skipIf(cannotRun).each(deployments)("%s", (deployment) => {
  test("an agent that signs in by authenticate gets a placeholder, and its calls get the key", async () => {
    const seen = [];
    const { port } = await serving(anyPort, ({ headers }) => String(seen.push(headers.authorization)));
    const config = `[agents.own]\ngateway = { api = "openai" }\nenv = { MODEL = "{gateway}" }
      authenticate = { method_id = "token", key_meta = "key" }\n`;
    const node = await newNode(deployment, { config });
    await addAccount(node, { baseUrl: `http://127.0.0.1:${port}` });
    const script = `curl -s $MODEL/models; echo " $GIVEN_KEY"; cat /proc/*/environ /proc/*/cmdline | base64 -w0`;
    const { said } = await node.inside(script, { provider: "own", accounts: ["work"] });

    const [first, everything] = said.split("\n");
    expect(first).toBe("1 acp-proxy");
    expect(holdsKey(Buffer.from(everything, "base64").toString())).toBe(false);
    expect(seen).toEqual([`Bearer ${key}`]);
    const needsKey = { accounts: ["work"], authenticate: { method_id: "token", key_meta: "key" } };
    await expect(node.startInside("true", needsKey)).rejects.toThrow(/would hold the key of work/);
  });

  test("its own verbs are its only way to the runtime, and outlast a kill of the service", async () => {
    const node = await newNode(deployment);
    const rpc = (method, params) =>
      `curl -s $CONTROL -d '${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}'; echo`;
    const script = `touch started; until test -e go; do sleep 0.02; done
      curl -s -o /dev/null -w '%{http_code}\n' \${CONTROL%/mcp}/jaah.runtime.v1.RuntimeService/AccountKey -d {}
      ${rpc("tools/call", { name: "answer_request" })}
      ${rpc("tools/call", { name: "task_complete", arguments: { summary: "Done inside" } })}`;
    const id = await node.startInside(script, { supervision: "task" });
    await until(() => node.sh("ls") === "started");
    await node.stop("SIGKILL");
    writeFileSync(join(node.work, "go"), "");
    await node.start();

    const { said, end } = await node.outcomeOf(id);
    expect(said).toMatch(/^404\n.*there is no such tool/);
    expect(end.cause).toBe("task_complete");
  });

  test("a kill of the host leaves nothing, with no service, of a daemon that has dropped the marker and forks", async () => {
    const node = await newNode(deployment);
    const daemon = "ulimit -x unlimited; while :; do (setsid sleep 30 &); touch forked; sleep 0.05; done";
    const id = await node.startInside(`setsid bash -c '${daemon}' >/dev/null 2>&1 </dev/null & sleep 1000`);
    await until(() => node.sh("ls") === "forked");
    const { host_pid: host } = await node.session(id);
    await node.stop("SIGKILL");
    expect(processesIn(node.work).length).toBeGreaterThan(3);

    kill(host);
    await until(() => !isRunning(host) && processesIn(node.work).length === 0, "the sandbox to go", 10_000);
    await node.start();
    expect((await node.ended(id)).end.cause).toBe("host_lost");
  });
});

test.skipIf(cannotRun)("an agent that takes MCP only over stdio has the control tools", async () => {
  const node = await newNode();
  const agent = node.agent({
    prompt: async (a) => {
      const { once } = process.getBuiltinModule("events");
      const server = a.cp.spawn(a.control.command, a.control.args);
      async function ask(method, params) {
        server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
        return JSON.parse((await once(server.stdout, "data"))[0]);
      }
      a.note((await ask("tools/list")).result.tools.length);
      a.note((await ask("tools/call", { name: "none" })).error.code);
      await ask("tools/call", { name: "task_complete", arguments: { summary: "Done" } });
      a.say("Done.");
    },
  });
  const { end } = await node.inside("go", { supervision: "task" }, agent);
  expect([end.cause, ...agent.notes()]).toEqual(["task_complete", 4, -32602]);
});

test.skipIf(cannotRun)(
  "a close gives the agent its SIGTERM, and names what ran in the background",
  async () => {
    const node = await newNode();
    const agent = node.agent({
      ...shellAgent,
      start: (a) => process.on("SIGTERM", () => process.exit(a.note("told") ?? 7)),
      prompt: (a) => {
        a.update({
          sessionUpdate: "tool_call",
          toolCallId: "c",
          kind: "execute",
          status: "completed",
          rawInput: { command: "build" },
        });
        a.cp.execSync("(sleep 1000 >/dev/null 2>&1 &)");
        a.say("Done.");
      },
      eof: (a) => a.forever(),
    });
    const { end } = await node.inside("go", {}, agent);
    expect(agent.notes()).toEqual(["told"]);
    expect(end).toMatchObject({
      exit_code: 7,
      notes: ['killed what was still running in the background: "sleep 1000"'],
    });
  },
);
