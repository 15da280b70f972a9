// Real clients in a real sandbox. Every server is the test's own, on loopback.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { runningNode } from "../support/node.js";
import { kill } from "../support/processes.js";
import { far, greeter, listen, shellAgent, shellRun, usersProxy } from "./network-rig.js";

const node = await runningNode({ onEnd: afterAll });

const inShell = (folder, command) =>
  execFileSync("sh", ["-ec", command], { cwd: folder, env: node.env, stdio: "pipe" });

const serveFolder = (folder) => (request, response) =>
  readFile(join(folder, request.url.split("?")[0])).then(
    (content) => response.end(content),
    () => response.writeHead(404).end(),
  );

test("real npm installs from a registry only when that is allowed", async () => {
  const folder = join(node.root, "registry");
  mkdirSync(join(folder, "package"), { recursive: true });
  const [allowed, other] = await Promise.all([1, 2].map(() => listen(createServer(serveFolder(folder)))));
  const manifest = { name: "tiny", version: "1.0.0" };
  writeFileSync(join(folder, "package/package.json"), JSON.stringify(manifest));
  inShell(folder, "tar czf tiny.tgz package");
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `${allowed.url}/tiny.tgz` } } };
  writeFileSync(
    join(folder, "tiny"),
    JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions }),
  );

  const run = await shellRun(node, { allow_host: [allowed.authority] });
  const install = ({ url }) =>
    run.sh(`npm install tiny --prefix . --no-audit --no-update-notifier --registry ${url}`);
  expect(await install(other)).toMatchObject({ code: 1, stderr: expect.stringContaining("403") });
  expect(other.sockets.size).toBe(0);
  expect(await install(allowed)).toMatchObject({ code: 0, stderr: "" });
  expect(JSON.parse(readFileSync(join(run.agent.folder, "node_modules/tiny/package.json")))).toEqual(
    manifest,
  );

  const { end } = await run.close();
  expect(run.network()).toEqual([
    `${other.authority} denied not_allowed`,
    `${allowed.authority} allowed listed`,
  ]);
  expect(end.notes).toEqual([expect.stringContaining(`with --allow-host ${other.authority}`)]);
  for (const format of ["text", "markdown"]) {
    const { stdout } = await node.jaah(["events", run.id, "--format", format]);
    expect(stdout).toContain(`Network: refused ${other.authority}, as it is not among the allowed hosts`);
  }
});

test("real git, curl and Node's fetch reach an HTTPS server only when that is allowed", async () => {
  const agent = shellAgent(node);
  const folder = join(node.root, "origin");
  mkdirSync(folder);
  inShell(
    folder,
    `openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=origin -addext subjectAltName=IP:${far} -keyout key -out cert
    git init -q; printf hello > file; git add file; git -c user.name=t -c user.email=t@example.com commit -qm first; git update-server-info`,
  );
  const tls = { key: readFileSync(join(folder, "key")), cert: readFileSync(join(folder, "cert")) };
  const [allowed, other] = await Promise.all(
    [1, 2].map(() => listen(createTlsServer(tls, serveFolder(folder)))),
  );
  const trust = ["GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"].map((name) => [
    name,
    join(folder, "cert"),
  ]);
  const request = { callerEnv: { ...node.env, ...Object.fromEntries(trust) } };
  const launch = { allow_host: [allowed.authority], env: { NODE_OPTIONS: "--title=mine" } };
  const { sh, close } = await shellRun(node, launch, { agent, request });

  const clients = [
    (authority) => `git clone -q https://${authority}/.git clone && cat clone/file`,
    (authority) => `curl -sS https://${authority}/file`,
    (authority) =>
      `node -e 'fetch("https://${authority}/file").then((r) => r.text()).then((t) => process.stdout.write(t))'`,
  ];
  for (const client of clients) {
    expect(await sh(client(other.authority))).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("403"),
    });
    expect(await sh(client(allowed.authority))).toEqual({ code: 0, stdout: "hello", stderr: "" });
  }
  expect(other.sockets.size).toBe(0);
  // A client that sends the proxy a whole https URL, as axios does, has the host speak TLS.
  const whole = await sh(`curl -sS --request-target https://${allowed.authority}/file $http_proxy`);
  expect([whole.stdout, (await sh("node -p process.title")).stdout]).toEqual(["hello", "mine\n"]);
  await close();
});

test("only the listed ports of the node's loopback are inside, beside a dev server's own", async () => {
  const [database, api, other] = await Promise.all([1, 2, 3].map(() => greeter("127.0.0.1")));
  const agent = shellAgent(node);
  const launch = { allow_port: [database.port], allow_host: [`localhost:${api.port}`] };
  const run = await shellRun(node, launch, { agent });
  const { stdout } = await run.sh(
    `curl -s localhost:${database.port} ${api.url}; curl -s ${other.url}; echo " $?"`,
  );
  expect(stdout).toBe("hellohello 7\n");
  const devServer = `require("http").createServer((_, r) => r.end("mine")).listen(${other.port}, "127.0.0.1", async () => {
    console.log(await (await fetch("${other.url}")).text()); process.exit(); })`;
  expect(await run.sh(`node -e '${devServer}'`)).toEqual({ code: 0, stdout: "mine\n", stderr: "" });
  expect((await run.sh(`curl -s --noproxy '' ${other.url}`)).stdout).toContain("The sandbox refused");
  await run.close();
  expect(other.sockets.size).toBe(0);
  expect(run.network().slice(0, 2)).toEqual(
    [database, api].map(({ port }) => `localhost:${port} allowed listed`),
  );
});

test("it goes on through the user's own proxy, whose password stays outside", async () => {
  const origin = await greeter();
  const users = await usersProxy(origin.port);
  const url = `http://me:secret-word@${users.authority}`;
  const request = { callerEnv: { ...node.env, HTTPS_PROXY: url, http_proxy: url, ALL_PROXY: url } };
  const { sh, close } = await shellRun(node, { allow_host: [origin.authority] }, { request });
  expect((await sh(`curl -s ${origin.url}; curl -s --proxytunnel ${origin.url}`)).stdout).toBe(
    "forwardedhello",
  );
  expect(users.seen.map((line) => line.split(" ").at(-1))).toEqual([1, 2].map(() => btoa("me:secret-word")));
  expect((await sh("env")).stdout).not.toMatch(new RegExp(`secret-word|:${users.port}\\b`));
  await close();
});

test("the end of a run whose host was killed lists what was refused", async () => {
  const other = await greeter();
  const run = await shellRun(node);
  await run.sh(`curl -s ${other.url}`);
  await node.event(run.id, "network");
  kill((await node.session(run.id)).host_pid);
  const { end } = await node.ended(run.id);
  expect(end).toMatchObject({
    cause: "host_lost",
    notes: [expect.stringContaining(`--allow-host ${other.authority}`)],
  });
});
