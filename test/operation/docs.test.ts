// The examples are taken from the pages themselves, so neither can change without the other.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blocks, found, read, rows, section } from "../reference/pages.js";
import { runningNode, scratchNode } from "../support/node.js";
import { program, repository, run, until } from "../support/processes.js";
import { lacks } from "../support/tools.js";
import { commandsOf } from "../system/manual.js";

async function shell(node, script) {
  const env = { ...node.env, PATH: `${node.work}/node_modules/.bin:${node.env.PATH}` };
  const { code, stdout, stderr } = await run(["sh", "-ec", script], { cwd: node.work, env, timeout: 60_000 });
  expect(code, stderr).toBe(0);
  return stdout;
}

test.skipIf(lacks("grpcurl") || lacks("curl"))(
  "the grpcurl recipes take a run from start to end",
  async () => {
    const node = await runningNode();
    const output = await shell(node, commandsOf("operating.md", "grpcurl recipes").join("\n"));
    expect(output).toMatch(
      /SERVING.*"stateDir".*DECISION_ACCEPT.*INTENT_OUTCOME_(QUEUED|PROMPTED).*"seq": "4".*"sessionEnd"/s,
    );
    expect(JSON.parse(output.split("\n").at(-1)).session).toMatchObject({ cause: "CAUSE_CLOSED" });
  },
);

test.skipIf(lacks("openssl"))(
  "a client generated from the shipped protos drives a node over mutual TLS",
  async () => {
    const page = "docs/control-plane.md";
    const node = scratchNode({ config: blocks(page, "toml")[1].replace(":7443", ":0") });
    const [certify, ...uses] = blocks(page, "sh");
    const modules = join(node.work, "node_modules");
    for (const path of JSON.parse(read("package.json")).files.filter((name) => name.startsWith("proto")))
      cpSync(join(repository, path), join(modules, "jaah-runtime", path), { recursive: true });
    mkdirSync(join(modules, ".bin"));
    symlinkSync(program("jaah"), join(modules, ".bin/jaah"));
    for (const name of ["@bufbuild", "@connectrpc", ".bin/buf", ".bin/protoc-gen-es"])
      symlinkSync(join(repository, "node_modules", name), join(modules, name));
    writeFileSync(join(node.work, "package.json"), '{"type":"module"}');
    writeFileSync(join(node.work, "buf.gen.yaml"), blocks(page, "yaml")[0]);
    writeFileSync(join(node.work, "plane.js"), blocks(page, "js")[0]);
    await shell(node, `${certify}cp ca.pem node.pem node.key "$JAAH_HOME"`);
    await node.start();
    const { tlsAddress } = await node.client.getStatus({});

    expect(await shell(node, uses.join("").replaceAll("127.0.0.1:7443", tlsAddress))).toMatch(/SETTLED\n$/);
    expect(await node.event("from-afar", "user_input_request", ({ data }) => data.decision)).toMatchObject({
      data: { actor: "tls:plane", answers: { choice: ["reduce"] } },
    });
  },
);

test("the metrics are those of the page, count what happened, and name no session", async () => {
  const node = await runningNode({ config: 'max_runs = 1\n[metrics]\nlisten = "127.0.0.1:0"\n' });
  const url = `http://${(await node.client.getStatus({})).metricsAddress}`;
  const scrape = async () => (await fetch(`${url}/metrics`)).text();
  const ids = ["private-1", "private-2"];
  for (const session_id of ids) await node.launch(node.agent(), { session_id, supervision: "interactive" });
  await until(async () => (await scrape()).includes("jaah_streams_open 1\n"));
  expect(await scrape()).toMatch(/jaah_runs_live 1\n.*jaah_runs_queued 1\n.*jaah_runs_max 1\n/s);

  for (const id of ids.toReversed()) await node.close(id).then(() => node.ended(id));
  await node.session("private-3").catch(() => {});
  const text = await scrape();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      "jaah_runs_live 0",
      `jaah_events_stored_total ${ids.flatMap(node.events).length}`,
      'jaah_attempts_ended_total{outcome="cancelled",cause="closed"} 2',
      'jaah_call_seconds_count{method="GetSession",result="SESSION_NOT_FOUND"} 1',
    ]),
  );
  expect(text).not.toContain("private");
  const documented = rows(section("docs/monitoring.md", "Metrics")).map(([name, type]) => `${name} ${type}`);
  expect(found(text, /^# TYPE (jaah_.+)/gm).sort()).toEqual(documented.sort());
  expect((await fetch(url)).status).toBe(404);
});
