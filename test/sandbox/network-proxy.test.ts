// The proxy on real sockets, with a resolver and a dialler of the test's that lead only to the test's own server.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished, test } from "vitest";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { HostAttachResponseSchema } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { openNetwork } from "../../host/sandbox/network/network.js";
import { systemClock } from "../../services/shared/base/clock.js";
import { until } from "../support/processes.js";
import { far, listen, usersProxy } from "./network-rig.js";

const outside = "93.184.216.34";
const names = { "a.example": [outside], "inner.example": ["10.0.0.1"] };

const echo = () =>
  createServer(async (incoming, response) =>
    response.end(JSON.stringify({ url: incoming.url, ...incoming.headers, body: await text(incoming) })),
  );

async function proxyBefore(server = echo(), { envFor = async () => ({}), launch } = {}) {
  const origin = await listen(server);
  const [lookups, dialled, events] = [[], [], []];
  const machine = {
    ownAddresses: () => [],
    async resolve(name) {
      lookups.push(name);
      return names[name] ?? Promise.reject(new Error("ENOTFOUND"));
    },
    dial(addresses, port) {
      dialled.push(`${addresses}:${port}`);
      return connect(origin.port, far);
    },
  };
  const options = {
    clock: systemClock,
    launch: create(LaunchSchema, { allowHost: ["a.example", "inner.example", "unknown.example"], ...launch }),
    attachment: create(HostAttachResponseSchema, { callerEnv: await envFor(origin) }),
    profile: {},
    normaliser: { network: (event) => events.push(event) },
  };
  const network = openNetwork(options, machine);
  onTestFinished(() => void network.close());
  const serve = network.ports.get(Number(new URL(network.environment({}).http_proxy).port));
  const { port } = await listen(createTcpServer({ allowHalfOpen: true }, serve), "127.0.0.1");
  function open(bytes) {
    const socket = connect({ port, host: "127.0.0.1", allowHalfOpen: true }).on("error", () => {});
    const client = { socket, got: "", has: (part) => until(() => client.got.includes(part), part, 10_000) };
    socket.on("data", (data) => (client.got += data)).write(bytes);
    return client;
  }
  return { network, origin, port, lookups, dialled, events, open };
}

const get = (url, more = "") => `GET ${url} HTTP/1.1\r\nHost: other.example\r\n${more}\r\n`;
const tunnel = (authority) => `CONNECT ${authority} HTTP/1.1\r\n\r\n`;

test("each request on a kept connection is checked, and carries the host that was checked", async () => {
  const { open, lookups, dialled } = await proxyBefore();
  const client = open(get("http://A.example./x/../y?z", "Proxy-Authorization: mine\r\n"));
  await client.has('{"url":"/x/../y?z","host":"a.example","connection":"close","body":""}');
  client.socket.write(get("http://b.example/"));
  await client.has("with --allow-host b.example:80");
  client.socket.write(get("http://a.example/again"));
  await client.has('"/again"');
  expect(lookups).toEqual(["a.example", "a.example"]);
  expect(dialled).toEqual([`${outside}:80`, `${outside}:80`]);
});

test.each([
  [
    tunnel("b.example:443"),
    "403 The sandbox refused b.example:443, as it is not among the allowed hosts\r\n",
  ],
  [tunnel("a.example:22"), "403 The sandbox refused a.example:22"],
  [
    tunnel("inner.example:443"),
    "403 The sandbox refused inner.example:443, as it leads to a loopback, private",
  ],
  [get("http://b.example/", "Connection: upgrade\r\nUpgrade: websocket\r\n"), "403 The sandbox refused"],
  [tunnel("a.example"), "400 Bad Request"],
  [get("/"), "400 Bad Request"],
  [get("http://a.example@b.example/"), "400 Bad Request"],
  [get("ftp://a.example/"), "400 Bad Request"],
  ["TRACE http://a.example/ HTTP/1.1\r\n\r\n", "400 Bad Request"],
  ["\x16\x03\x01 no HTTP\r\n\r\n", "400 Bad Request"],
])("%j is answered with %j, and nothing is dialled", async (bytes, reply) => {
  const { open, dialled } = await proxyBefore();
  await open(bytes).has(reply);
  expect(dialled).toEqual([]);
});

test.each([
  ["in chunks", "Transfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"],
  ["whose length is called a hop's own", "Connection: content-length\r\nContent-Length: 4\r\n\r\nbody"],
  ["beside an offer of HTTP/2", "Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 4\r\n\r\nbody"],
])("a body %s arrives as a body", async (_, rest) => {
  const { open } = await proxyBefore();
  await expect(open(`GET http://a.example/ HTTP/1.1\r\n${rest}`).has('"body":"body"')).resolves.toBe(true);
});

test("a tunnel carries early bytes, and the answer to a client that has finished sending", async () => {
  const server = createTcpServer({ allowHalfOpen: true }, (socket) => {
    let got = "";
    socket.on("data", (data) => (got += data)).on("end", () => socket.end(`got ${got}`));
  });
  const client = (await proxyBefore(server)).open(`${tunnel("a.example:443")}early`);
  await once(client.socket.end(" late"), "close");
  expect(client.got).toBe("HTTP/1.1 200 Connection established\r\n\r\ngot early late");
});

test("an upgrade joins both ends only if the server agrees", async () => {
  const server = createServer().on("upgrade", ({ url }, socket) => {
    if (url === "/no") return socket.end("HTTP/1.1 426 No\r\nContent-Length: 2\r\n\r\nno");
    socket.write("HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\nhi ");
    socket.pipe(socket);
  });
  const { open } = await proxyBefore(server);
  const offer = "Connection: upgrade\r\nUpgrade: echo\r\n";
  await open(`${get("http://a.example/", offer)}there`).has("hi there");
  const refused = open(`${get("http://a.example/no", offer)}there`);
  await once(refused.socket, "end");
  expect(refused.got).toMatch(/^HTTP\/1.1 426 No\r\n.*\r\n\r\nno$/s);
});

test.each([
  ["nothing", "", "502"],
  ["no HTTP", "hello\r\n", "502"],
  ["a status that is none", "HTTP/1.1 042 X\r\n\r\n", "502"],
  ["a switch that nobody asked for", "HTTP/1.1 101 X\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n", "502"],
  ["a control character in its phrase", "HTTP/1.1 200 O\x01K\r\n\r\n", "200 OK"],
  ["a trailer that it cannot have", "HTTP/1.1 204 X\r\nTrailer: a\r\n\r\n", "204"],
])("a server that answers with %s does the proxy no harm", async (_, answer, status) => {
  const { open } = await proxyBefore(
    createTcpServer((socket) => socket.once("data", () => socket.end(answer))),
  );
  await expect(open(get("http://a.example/")).has(`HTTP/1.1 ${status}`)).resolves.toBe(true);
});

test("a download whose name is not Latin-1 passes", async () => {
  const head =
    "HTTP/1.1 200 OK\r\nContent-Length: 4\r\nContent-Disposition: attachment; filename=日本.pdf\r\n\r\n";
  const { open } = await proxyBefore(
    createTcpServer((socket) => socket.once("data", () => socket.end(`${head}body`))),
  );
  expect(await open(get("http://a.example/")).has("\r\n\r\nbody")).toBeTruthy();
});

test("a response that is cut short does not look whole", async () => {
  const server = createServer((_, response) => response.write("half", () => response.destroy()));
  const { port } = await proxyBefore(server);
  const [reply] = await once(
    request({ host: "127.0.0.1", port, path: "http://a.example/" }).end(),
    "response",
  );
  await expect(text(reply)).rejects.toThrow("aborted");
});

test.each([
  ["a request", get("http://a.example/")],
  ["a tunnel", tunnel("a.example:80") + get("/")],
])("a client that leaves in the middle of %s leaves no connection behind", async (_, bytes) => {
  const { open, origin } = await proxyBefore(createServer((_, response) => response.write("more to come")));
  const client = open(bytes);
  await client.has("more to come");
  client.socket.resetAndDestroy();
  await expect.poll(() => [...origin.sockets].map(({ destroyed }) => destroyed)).toEqual([true]);
});

test("the user's own proxy gets the name and the credentials, after the guard, unless NO_PROXY says otherwise", async () => {
  const users = {};
  async function envFor({ port }) {
    Object.assign(users, await usersProxy(port));
    return { ALL_PROXY: `http://me:secret@${users.authority}`, NO_PROXY: "a.example:80" };
  }
  const { open, dialled } = await proxyBefore(echo(), { envFor });
  await open(tunnel("a.example:443") + get("/tunnelled")).has('"/tunnelled"');
  await open(get("http://unknown.example/x")).has("forwarded");
  await open(get("http://unknown.example/407")).has("502");
  await open(tunnel("inner.example:443")).has("403");
  await open(get("http://a.example/direct")).has('"/direct"');
  const asked = ["CONNECT a.example:443", "GET http://unknown.example/x", "GET http://unknown.example/407"];
  expect(users.seen).toEqual(asked.map((line) => `${line} Basic ${btoa("me:secret")}`));
  expect(dialled).toEqual([`${outside}:80`]);
});

test("a SOCKS proxy that takes no names is given the address that was checked", async () => {
  let asked = Buffer.alloc(0);
  const socks = createTcpServer(async (socket) => {
    await once(socket, "data");
    socket.write(Buffer.from([5, 0]));
    [asked] = await once(socket, "data");
    socket.end(Buffer.concat([Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]), Buffer.from("greeting")]));
  });
  const envFor = async () => ({ ALL_PROXY: `socks5://${(await listen(socks)).authority}` });
  const { open, lookups } = await proxyBefore(echo(), { envFor });
  await open(tunnel("a.example:443")).has("greeting");
  expect([asked.subarray(4, 8).join("."), lookups]).toEqual([outside, ["a.example"]]);
});

test("the proxy gives way to a port that is brought inside, and a low port is a note", async () => {
  const { network } = await proxyBefore(echo(), {
    launch: { allowPort: [61_000], allowHost: ["[::1]:61001", "localhost:80"] },
  });
  expect([...network.ports.keys()].sort()).toEqual([61_000, 61_001, 61_002]);
  expect(network.notes).toEqual([expect.stringContaining("port 80 cannot be brought inside")]);
});

test("an allowed name that cannot be resolved is a 502, and has its event", async () => {
  const { open, dialled, events } = await proxyBefore();
  await open(tunnel("unknown.example:443")).has("could not reach unknown.example:443: ENOTFOUND");
  expect([dialled, events]).toMatchObject([[], [{ host: "unknown.example", reason: "listed" }]]);
});
