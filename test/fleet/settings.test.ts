import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../../services/shared/state/config.js";
import { scratchNode } from "../support/node.js";
import { repository } from "../support/processes.js";
import { freePort } from "./nats.js";

const url = 'nats_url = "nats://127.0.0.1:4222"\n';

test.each([
  ['node = "a"', "fleet.nats_url: must be an address"],
  ['nats_url = "127.0.0.1:4222"', "fleet.nats_url: must be an address"],
  ['nats_url = "nats://me:hunter2@127.0.0.1"', "fleet.nats_url: must hold no password"],
  [`${url}node = "a.b"`, "fleet.node: must match"],
  [`${url}labels = { gpu = "a100" }`, "fleet.node: is required with labels"],
  [`${url}node = "a"\nlabels = { gpu = "a,b" }`, "fleet.labels: each name and value"],
  [`${url}node = "a"\nlabels = { node = "b" }`, "fleet.labels: node is set for you"],
  [`${url}user = "me"`, "user and password_file go together"],
  [`${url}token_file = "t"\ncreds_file = "c"`, "give only one of"],
  [`${url}replicas = 0`, "fleet.replicas: must be from 1 to 5"],
  [`${url}retention = "1s"`, "fleet.retention: must be from ten heartbeats"],
  [`${url}max_bytes = 0`, "fleet.max_bytes: must be a number of bytes, from 65536"],
  [`${url}max_bytes = "1GB"`, "max_bytes: expected a whole number"],
  [`${url}heartbeat = "0s"`, "fleet.heartbeat: must be from"],
])("[fleet] with %j is refused: %s", async (table, problem) => {
  const folder = mkdtempSync(join(tmpdir(), "jaah-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "config.toml"), `[fleet]\n${table}\n`);
  const { message } = await readConfig(folder).catch((error) => error);
  expect(message).toContain(problem);
  expect(message).not.toContain("hunter2");
});

test("without [fleet], the commands of the fleet say what to write", async () => {
  expect(await scratchNode().jaah(["nodes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("[fleet]\nnats_url"),
  });
});

test("a node does not start with a credentials file that is missing", async () => {
  const config = `[fleet]\nnats_url = "nats://127.0.0.1:${await freePort()}"\nnode = "a"\ncreds_file = "a.creds"`;
  await expect(scratchNode({ config }).start()).rejects.toThrow(/state\/a\.creds: ENOENT/);
});

test("a service with no node name stays out of the fleet, and no program but the NATS bundle holds the client", async () => {
  const node = scratchNode({ config: `[fleet]\nnats_url = "nats://127.0.0.1:${await freePort()}"` });
  await node.start();
  expect((await node.client.getStatus({})).fleet).toBeUndefined();
  const holdsClient = (name) =>
    readFileSync(`${repository}dist/${name}.bundle.js`, "utf8").includes("node_modules/@nats-io/");
  expect(["jaah", "jaahd", "jaah-acp-host", "nats-client"].filter(holdsClient)).toEqual(["nats-client"]);
});
