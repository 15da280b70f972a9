// The console on a real agent, on a node behind TLS, and on a fleet.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { fleetNode } from "../fleet/fleet.js";
import { natsServer, noNats } from "../fleet/nats.js";
import { project } from "../landing/project.js";
import { certify, tlsConfig } from "../support/certificates.js";
import { scratchNode } from "../support/node.js";
import { stageRealAgent } from "../support/real-agent.js";
import { lacks } from "../support/tools.js";
import { startRun } from "./agent.js";
import { button, field, noBrowser, openBrowser, shows } from "./browser.js";

beforeEach(({ skip }) => skip(noBrowser));
const browser = noBrowser ? undefined : await openBrowser();

test("the real Gemini CLI is started from the form, watched, reviewed and landed", async () => {
  const stage = await stageRealAgent("gemini");
  // One that the console started would be outside the namespace.
  await stage.node.start();
  await stage.addAccount("work");
  stage.model.script(
    { act: { run: "sed -i s/old/new/ notes.txt; echo $((6 * 7))" } },
    { say: "It is **done**." },
  );
  // The service and the agent are in the model's namespace, and the console reaches them by the socket.
  const web = await browser.serve(scratchNode(), [], { cwd: stage.worktree, env: stage.node.env });
  const page = await browser.visit(web, "/new");
  await field(page, "Prompt").fill("Renew the notes");
  await field(page, "Agent").selectOption("gemini");
  await field(page, "Account").selectOption("work");
  await field(page, "Model").fill(stage.kit.model ?? "");
  await button(page, "Start the run").click();
  await page.locator(".output", { hasText: "42" }).waitFor({ timeout: 120_000 });
  await shows(page.locator(".markdown strong"), "done");
  await shows(page, "Attempt 1 ended: settled");
  await page.getByRole("link", { name: /^Changes/ }).click();
  await shows(page.locator(".line.added"), "new");
  await land(page);
  expect(readFileSync(join(stage.worktree, "notes.txt"), "utf8")).toBe("first\nnew\nlast\n");
}, 200_000);

async function land(page) {
  await button(page, "Land").click();
  await field(page, "Merge into main").check();
  await button(page.getByRole("dialog"), "Land").click();
  await shows(page, "It has landed");
}

/** Finds a run, answers it, reads it and lands it. */
async function lookAfterRun(node, place, flags) {
  const repo = project(node);
  const { id, agent } = await startRun(
    node,
    ["Far away", "ask Which?", "spend far-model", "sh echo two > notes"],
    { worktree: repo.dir, create_worktree: true },
  );
  const web = await browser.serve(place, flags, { cwd: repo.dir });
  const page = await browser.visit(web);
  await page.locator(".run-row", { hasText: "Waiting for your answer" }).click();
  await page.getByRole("radio", { name: "red" }).check();
  await button(page, "Answer").click();
  await shows(page.getByRole("log"), "Attempt 1 ended: settled");
  expect(agent.notes()).toMatchObject([{ content: { colour: "red" } }]);
  await page.getByRole("link", { name: /^Changes/ }).click();
  await land(page);
  expect(repo.sh("cat notes")).toBe("two");
  expect((await node.session(id)).landing).toMatchObject({ target: "main" });
  await page.goto(`${web.origin}/usage`);
  await shows(page.locator(".totals"), "$1.25");
  return page;
}

test.skipIf(lacks("openssl"))("with --server, a run on another node is answered and landed", async () => {
  const node = scratchNode({ config: tlsConfig });
  const ca = certify(node.home, "ca").cert;
  certify(node.home, "node", "ca");
  const { cert, key } = certify(node.home, "operator", "ca");
  await node.start();
  const url = `https://${(await node.client.getStatus({})).tlsAddress}`;
  const page = await lookAfterRun(node, scratchNode(), [
    "--server",
    url,
    "--ca",
    ca,
    "--cert",
    cert,
    "--key",
    key,
  ]);
  await shows(page.getByRole("banner"), url);
});

test.skipIf(noNats)("with --fleet, the same goes through NATS, and the nodes are listed", async () => {
  const nats = await natsServer();
  const node = await fleetNode(nats, "n1");
  const page = await lookAfterRun(node, scratchNode({ config: `[fleet]\nnats_url = "${nats.url}"` }), [
    "--fleet",
  ]);
  await shows(
    page.getByRole("region", { name: "Nodes" }).getByRole("listitem").filter({ hasText: "n1" }),
    /^reachable/,
  );
});
