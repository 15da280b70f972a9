// The screens Runs, New run and Usage.

import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project } from "../landing/project.js";
import { endedRun, say, startRun, webAgent } from "./agent.js";
import { button, expectUsable, field, shows, widths } from "./browser.js";
import { stageConsole } from "./stage.js";

const { node, visit } = await stageConsole();

const rowOf = (page, id) => page.locator(`.run-row[href^="/runs/${id}"]`);

/** The list as it reads from the top: headings and ids. */
const outline = (page) => page.locator(".group-heading h2, .run-row .id").allTextContents();

test("with nothing to show, each screen says so", async () => {
  const page = await visit("/");
  await shows(page, "No runs yet");
  await expectUsable(page);
  await page.keyboard.press("i");
  await shows(page, "No question waits");
  await page.keyboard.press("u");
  await shows(page, "No usage in this period");
  await shows(page, "No accounts");
  await page.goBack();
  await shows(page, "No question waits");
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
});

test("a list that loads says so, and one that fails says why and tries again", async () => {
  const page = await visit("/inbox", { withFailedCalls: true });
  const loading = page.getByRole("status", { name: "Loading the runs" });
  await page.route("**/WatchSessions", async (route) => {
    if (!(await page.getByRole("alert").isVisible())) await loading.waitFor();
    await route.fulfill({ status: 403 });
  });
  await page.getByRole("link", { name: "Runs" }).click();

  await shows(page, "Could not load the runs");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await shows(page, "No runs yet");
});

describe.each(widths)("on %s", (_, viewport) => {
  const size = `w${viewport.width}`;

  test("runs are grouped as they move, and can be filtered, searched and opened", async () => {
    const labels = { size };
    const page = await visit(`/?label=size=${size}`, { viewport });
    const batch = { id: size, parallel: 1 };
    const [done, asking, busy] = await Promise.all([
      endedRun(node, ["Mend the roof", say(`the word is zebra${size}`), `spend big-${size}`], {
        labels,
        provider: "scripted",
      }),
      startRun(node, ["ask Which?"], { labels }),
      startRun(node, ["hold go"], { labels, batch }),
    ]);
    const queued = await startRun(node, ["hold go"], { labels, batch });
    await expect
      .poll(() => outline(page))
      .toEqual(["Needs you 1", asking.id, "Running 1", busy.id, "Queued 1", queued.id, "Ended 1", done.id]);
    expect(await rowOf(page, done.id).textContent()).toMatch(
      /Mend the roof.*settled.*scripted.*\$1\.25.*(now|ago)/,
    );
    await expectUsable(page);

    await field(page, "State").selectOption("Queued");
    await expect.poll(() => outline(page)).toEqual(["Queued 1", queued.id]);
    await node.close(queued.id);
    await shows(page, "No run matches");
    await button(page, "Clear the filters").click();
    await page.keyboard.press("/");
    await page.keyboard.type(`zebra${size}`);
    await expect.poll(() => outline(page)).toEqual(["Ended 1", done.id]);
    await page.reload();
    await shows(rowOf(page, done.id), `the word is zebra${size}`);
    expect(await rowOf(page, done.id).locator("mark").textContent()).toBe(`zebra${size}`);
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Mend the roof" }).waitFor();
    await shows(page.getByRole("log").locator("[aria-current]"), `zebra${size}`);
    await Promise.all([asking, busy].map(({ id }) => node.close(id)));
  });

  test("usage is charted by day, run, model, account and label", async () => {
    const { id } = await endedRun(node, [`spend only-${size}`], { labels: { team: size } });
    await node.client.putAccount({ account: { slug: size }, key: `fake-key-of-${size}-0123456789` });
    const page = await visit("/usage", { viewport, colorScheme: "dark" });
    const panel = (name) => page.getByRole("region", { name });
    await shows(panel("By model"), `only-${size}`);
    await shows(panel("By account"), "no account");
    await panel("By day").locator(".recharts-bar-rectangle path").first().waitFor();
    await field(page, "Label").selectOption("team");
    const bar = panel("By label").getByRole("listitem").filter({ hasText: size });
    await shows(bar, "12.3K");
    await button(page, "Cost").click();
    await shows(bar, "$1.25");
    await button(page, "24 hours").click();
    await shows(panel("By run").locator(`li:has([href="/runs/${id}"])`), "$1.25");
    await shows(panel("Accounts").getByRole("listitem").filter({ hasText: size }), "ready");
    await expectUsable(page);
  });

  test("a refused launch shows beside its field and loses nothing, and the next form remembers", async () => {
    const repo = project(node);
    const command = JSON.stringify(node.agent(webAgent).argv);
    writeFileSync(`${node.home}/config.toml`, `max_runs = 16\n[agents.mine]\ncommand = ${command}\n`);
    await node.stop();
    const page = await visit("/new", { viewport, withFailedCalls: true });
    const typed = {
      Prompt: "sh echo new > made\ndone Made it",
      Folder: `${repo.dir}/none`,
      Checks: "test -e made",
      Tokens: "lots",
      Labels: "from=form",
    };
    for (const [name, text] of Object.entries(typed)) await field(page, name).fill(text);
    await field(page, "Agent").selectOption("mine");
    await field(page, "In a worktree of its own").check();
    await field(page, "In a sandbox").check();
    await field(page, "Allowed hosts").fill("no/host");
    const refusalBeside = async (name) => {
      await button(page, "Start the run").click();
      const refused = field(page, name).and(page.locator("[aria-invalid=true]:focus"));
      return page.locator(`#${await refused.getAttribute("aria-describedby")}`).textContent();
    };
    expect(await refusalBeside("Tokens")).toContain("Give a whole number");
    await field(page, "Tokens").fill("500,000");
    expect(await refusalBeside("Allowed hosts")).toContain("no/host");
    await field(page, "In a sandbox").uncheck();
    expect(await refusalBeside("Folder")).toContain("none");
    await expectUsable(page);

    await page.reload();
    expect(await field(page, "Prompt").inputValue()).toBe(typed.Prompt);
    await field(page, "Folder").fill(repo.dir);
    await page.keyboard.press("Control+Enter");
    await page.waitForURL(/\/runs\//);
    const id = page.url().split("/").at(-1);
    await node.ended(id);
    expect(await node.session(id)).toMatchObject({
      provider: "mine",
      verified: true,
      labels: { from: "form" },
      stat: { files: 1 },
    });
    await page.getByRole("link", { name: "New run" }).click();
    expect(await field(page, "Checks").inputValue()).toBe(typed.Checks);
    expect(await field(page, "Prompt").inputValue()).toBe("");
  });
});
