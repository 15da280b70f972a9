import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ConsoleService } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { limits } from "../../../services/shared/base/limits.js";
import { reasonFor, runningNode } from "../../support/node.js";
import { processesIn, program, until } from "../../support/processes.js";
import { clientsOf, openConsole } from "./console.js";

let node = null;
let web = null;
let opened = "";
let tearDown = null;

beforeAll(async () => {
  node = await runningNode({ onEnd: (end) => (tearDown = end) });
  const browser = join(node.root, "browser");
  writeFileSync(browser, '#!/bin/sh\necho "$@" > "$0.draft"; mv "$0.draft" "$0.opened"\n');
  chmodSync(browser, 0o755);
  web = await openConsole(node, [], { env: { BROWSER: browser, PRIVATE: "the-console's-own" } });
  await until(() => existsSync(`${browser}.opened`));
  opened = readFileSync(`${browser}.opened`, "utf8").trim();
});

afterAll(async () => {
  await web?.stop();
  await tearDown();
});

const pathOf = ({ parent, name }) => `/${parent.typeName}/${name}`;
const getStatus = pathOf(OperatorService.method.getStatus);
const bearer = (secret) => ({ authorization: `Bearer ${secret}` });
const post = (path, headers, body = "{}") =>
  web.raw(path, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });

test("it listens on 127.0.0.1 alone, and its link has a random token in the fragment", () => {
  expect(web.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  const port = Number(web.port).toString(16).toUpperCase().padStart(4, "0");
  const listening = ["tcp", "tcp6"]
    .flatMap((table) =>
      existsSync(`/proc/net/${table}`) ? readFileSync(`/proc/net/${table}`, "utf8").split("\n") : [],
    )
    .map((row) => row.trim().split(/ +/))
    .filter(([, local, , state]) => local?.endsWith(`:${port}`) && state === "0A");
  expect(listening.map(([, local]) => local)).toEqual([`0100007F:${port}`]);
});

test("without the token every call gets 401, also with it in a cookie or a query", async () => {
  for (const method of [...OperatorService.methods, ...ConsoleService.methods])
    expect((await post(pathOf(method))).status, method.name).toBe(401);
  const tries = [
    post(getStatus, bearer(web.token.slice(1))),
    post(getStatus, { authorization: web.token }),
    post(getStatus, { cookie: `token=${web.token}` }),
    post(`${getStatus}?token=${web.token}`),
    web.raw(`${getStatus}?encoding=json&message={}`),
    post("/token", bearer(web.token)),
  ];
  expect((await Promise.all(tries)).map(({ status }) => status)).toEqual(tries.map(() => 401));
  expect((await post(getStatus, bearer(web.token))).status).toBe(200);
});

test("another Host or Origin is refused, even with the token", async () => {
  const tries = [
    post(getStatus, { ...bearer(web.token), host: `rebound.test:${web.port}` }),
    post(getStatus, { ...bearer(web.token), origin: "http://127.0.0.1:1" }),
    web.raw("/", { headers: { host: `rebound.test:${web.port}` } }),
  ];
  expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([403, 403, 403]);
  expect((await post(getStatus, { ...bearer(web.token), origin: web.origin })).status).toBe(200);
});

test("no response allows CORS or framing or sets a cookie, and each has the strict policy", async () => {
  const page = await web.raw("/");
  const preflight = { origin: "http://other.test", "access-control-request-method": "POST" };
  const responses = [
    page,
    await web.raw(/src="(.*?)"/.exec(page.body)[1]),
    await web.raw(getStatus, { method: "OPTIONS", headers: preflight }),
    await post(getStatus),
    await post(getStatus, bearer(web.token)),
  ];
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 403, 401, 200]);
  for (const { headers } of responses) {
    expect(Object.keys(headers).filter((name) => /^access-control|cookie/.test(name))).toEqual([]);
    expect(headers).toMatchObject({ "x-frame-options": "DENY", "x-content-type-options": "nosniff" });
    expect(headers["content-security-policy"]).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
    );
    expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|https?:/);
  }
});

test("an opened browser gets a code that works once, and a second use revokes its token and cuts its streams", async () => {
  const [, code] = opened.split(`${web.origin}/#code=`);
  expect((await post(getStatus, bearer(code))).status).toBe(401);
  const { token } = JSON.parse((await post("/token", bearer(code))).body);
  expect(token).not.toBe(web.token);
  const { operator } = clientsOf(web.origin, token);
  const stream = operator.watchSessions({})[Symbol.asyncIterator]();
  expect((await stream.next()).value.snapshotComplete).toBe(true);

  expect((await post("/token", bearer(code))).status).toBe(401);

  await expect(stream.next()).rejects.toThrow();
  await expect(operator.getStatus({})).rejects.toMatchObject({ code: Code.Unauthenticated });
  await expect.poll(() => web.output.stderr).toContain("code was used twice");
  expect((await web.operator.getStatus({})).pid).toBe(node.service.pid);
});

test("it offers no call that writes an account, takes variables or prunes", async () => {
  const closed = [];
  for (const method of OperatorService.methods) {
    if ((await post(pathOf(method), bearer(web.token))).body.includes('"unimplemented"'))
      closed.push(method.name);
  }
  expect(closed).toEqual([
    "StartSession",
    "ResumeSession",
    "SettleTask",
    "PutAccount",
    "DeleteAccount",
    "PruneSessions",
    "RecordLanding",
  ]);
  for (const stream of [web.operator.streamPruneSessions({}), web.operator.getResult({})])
    await expect(stream[Symbol.asyncIterator]().next()).rejects.toMatchObject({ code: Code.Unimplemented });
});

test("the page cannot have a variable of the console's passed to a run", async () => {
  const launch = { argv: ["true"], prompt: "go" };
  const server = { name: "s", command: "true", args: ["$".concat("{PRIVATE}")], variables: ["PRIVATE"] };
  const tries = [
    web.console.startRun({ launch: { ...launch, passEnv: ["PRIVATE"] } }),
    web.console.startRun({ launch: { ...launch, mcpServers: [server] } }),
    web.console.resumeRun({ sessionId: "any", changes: { passEnv: ["PRIVATE"] } }),
  ];
  expect(await Promise.all(tries.map(reasonFor))).toEqual(tries.map(() => "LAUNCH_INVALID"));
});

test("a run can neither approve its gate through the console nor get a console of its own, and the token is nowhere", async () => {
  const agent = node.agent({
    data: { origin: web.origin, jaah: program("jaah"), home: node.home },
    prompt: async (a) => {
      await a.request("_jaah.ai/task_complete", { summary: "done" });
      const { status } = await fetch(`${a.data.origin}/jaah.runtime.v1.OperatorService/AnswerRequest`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ requestId: "gated.gate.1", answers: { gate: { values: ["approve"] } } }),
      });
      const options = { env: { JAAH_HOME: a.data.home }, encoding: "utf8", timeout: 60_000 };
      const { stdout, stderr } = a.cp.spawnSync(process.execPath, [a.data.jaah, "web"], options);
      a.note({ status, stdout, stderr, env: process.env });
    },
  });
  await web.console.startRun({ launch: { sessionId: "gated", argv: agent.argv, prompt: "go", gate: true } });

  await expect
    .poll(agent.notes)
    .toMatchObject([{ status: 401, stdout: "", stderr: expect.stringContaining("[NOT_OPERATOR]") }]);
  await expect.poll(() => node.session("gated")).toMatchObject({ task: { state: "awaiting_approval" } });

  const files = readdirSync(node.root, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const commands = processesIn(node.root).map(({ command }) => command);
  const texts = [
    ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")),
    ...commands,
    web.output.stderr,
    node.service.output.stderr,
    (await web.raw("/")).body,
  ];
  expect(commands.some((command) => command.includes("jaah.js web"))).toBe(true);
  expect(texts.filter((text) => text.includes(web.token))).toEqual([]);
});

test("SIGUSR1 opens no inspector, in which the token could be read", async () => {
  web.child.kill("SIGUSR1");
  await web.operator.getStatus({});
  expect(web.output.stderr).not.toContain("Debugger");
});

test("a screen's address gets the page, and no odd path gets a file", async () => {
  const { body: page } = await web.raw("/");
  for (const path of [
    "/runs/a/changes?x=1",
    "/../package.json",
    "//",
    "/%",
    "/%2e%2e/jaah.js",
    "/index.html",
  ])
    expect(await web.raw(path), path).toMatchObject({ status: 200, body: page });
  for (const path of ["/assets/", "/assets/../../jaah.js", "/assets/%2e%2e/index.html", "/assets/__proto__"])
    expect((await web.raw(path)).status, path).toBe(404);
  expect((await post("/nothing", bearer(web.token))).status).toBe(404);
  expect((await web.raw(`/${"a".repeat(20_000)}`)).status).toBe(431);
});

test("a body that is huge or no message is refused, and the console goes on", async () => {
  const announced = { "content-length": `${limits.requestBytes + 1}` };
  expect((await post(getStatus, announced)).status).toBe(401);
  const huge = web.console.startRun({ launch: { prompt: "a".repeat(limits.requestBytes) } });
  await expect(huge).rejects.toMatchObject({ code: Code.ResourceExhausted });
  expect((await post(getStatus, bearer(web.token), "{")).status).toBe(400);
  expect((await post(getStatus, { ...bearer(web.token), "content-type": "text/plain" })).status).toBe(415);
  expect((await web.operator.getStatus({})).pid).toBe(node.service.pid);
});

test.each([
  ["a taken port", () => ["--port", web.port], 1, /port \d+: it is taken/],
  ["a port that is none", () => ["--port", "65536"], 2, /up to 65535/],
  ["--demo with --fleet", () => ["--demo", "--fleet"], 2, /a node of its own/],
])("%s is refused, with no link", async (_, args, code, words) => {
  expect(await node.jaah(["web", ...args()])).toMatchObject({
    code,
    stdout: "",
    stderr: expect.stringMatching(words),
  });
});

test("it leaves on Ctrl-C with a stream open, and the token dies with it", async () => {
  const stream = web.operator.watchSessions({})[Symbol.asyncIterator]();
  await stream.next();
  const { token, port } = web;
  const { code, stderr } = await web.stop("SIGINT");
  expect([code, stderr.trim().split("\n").length]).toEqual([0, 2]);

  web = await openConsole(node, ["--port", port], { env: { BROWSER: join(node.root, "missing") } });

  expect((await post(getStatus, bearer(token))).status).toBe(401);
  await expect.poll(() => web.output.stderr).toContain("cannot open a browser");
  expect((await post(getStatus, bearer(web.token))).status).toBe(200);
});
