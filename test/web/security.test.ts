import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { until } from "../support/processes.js";
import { endedRun, run, say } from "./agent.js";
import { field, shows } from "./browser.js";
import { stageConsole } from "./stage.js";

const { node, web, browser, visit } = await stageConsole();

test("the token leaves the address and the history, and is kept only in sessionStorage", async () => {
  const page = await visit("/usage?days=30");
  const call = await page.waitForRequest("**/ListRequests");
  expect(await call.allHeaders()).toMatchObject({ authorization: `Bearer ${web.token}` });
  expect(page.url()).toBe(`${web.origin}/usage?days=30`);
  const kept = await page.evaluate(() => ({
    inTab: Object.values(sessionStorage),
    elsewhere: JSON.stringify([
      localStorage,
      navigation.entries().map(({ url }) => url),
      document.body.innerHTML,
    ]),
  }));
  expect(kept.inTab).toEqual([web.token]);
  expect(kept.elsewhere).not.toContain(web.token);
  expect(await page.context().cookies()).toEqual([]);
  await page.reload();
  await shows(page, "No accounts");
});

test.each(["", "#token=wrong", "#code=wrong"])(
  "with the fragment %j the page shows nothing, until the link is pasted",
  async (fragment) => {
    const page = await visit("/inbox", { fragment, withFailedCalls: true });
    await shows(page, "This page needs its link");
    await field(page, "The console's link").fill(web.url);
    await shows(page, "No question waits");
    expect(page.url()).toBe(`${web.origin}/inbox`);
  },
);

test("a browser that jaah opens uses its code once, and a second use locks it out", async () => {
  const opener = `${node.root}/opener`;
  writeFileSync(opener, '#!/bin/sh\necho "$@" > "$0.draft"; mv "$0.draft" "$0.opened"\n');
  chmodSync(opener, 0o755);
  const own = await browser.serve(node, [], { env: { BROWSER: opener } });
  await until(() => existsSync(`${opener}.opened`));
  const options = { fragment: new URL(readFileSync(`${opener}.opened`, "utf8")).hash, withFailedCalls: true };
  const page = await browser.visit(own, "/inbox", options);
  await shows(page, "No question waits");
  await page.reload();
  await shows(page, "No question waits");
  await shows(await browser.visit(own, "/inbox", options), "This page needs its link");
  await shows(page, "This page needs its link");
});

test("an agent's text stays text", async () => {
  const markdown = [
    '<img src="/x.png" onerror="document.title = 1"><script>document.title = 2</script><b>raw</b>',
    "![a chart](http://127.0.0.1:9/chart.png) [script](javascript:document.title=3) [inside](/new) [web](https://example.test/)",
    "`a\u202eb` c&#x202e;d",
  ].join("\n\n");
  const output = "<i>out</i>\x1b]8;;javascript:1\x07put\x1b[8m hidden\x1b[0m\b";
  const { id } = await endedRun(node, ["<u>title</u>", say(markdown), run("ls\x1b[2K\r\u200b -l", output)]);
  const page = await visit(`/runs/${id}`);
  const log = page.getByRole("log");
  await shows(log.locator(".markdown"), "<b>raw</b>");
  await shows(log.locator(".markdown code"), String.raw`a\u202eb`);
  await shows(log.locator(".markdown"), String.raw`c\u202ed`);
  await shows(log.locator(".markdown"), "web (example.test)");
  await shows(log.locator(".card-head"), String.raw`ls\x1b[2K\r\u200b -l`);
  await shows(log.locator(".output"), String.raw`<i>out</i>put hidden\x08`);
  await page.getByRole("heading", { name: "<u>title</u>" }).waitFor();
  expect(await page.locator("main").locator("img, script, b, i, u").count()).toBe(0);
  const links = await log
    .locator(".markdown a")
    .evaluateAll((all) => all.map(({ href, rel }) => `${href} ${rel}`));
  expect(links).toEqual(["http://127.0.0.1:9/chart.png noreferrer", "https://example.test/ noreferrer"]);
});

test("the first screen needs under 300 KB gzipped", async () => {
  const page = await visit("/");
  await page.locator(".run-row, .empty").first().waitFor();
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const files = [web.origin, ...loaded.filter((url) => url.includes("/assets/"))];
  const sizes = await Promise.all(
    files.map(async (url) => gzipSync(await (await fetch(url)).arrayBuffer()).length),
  );
  expect(files.length).toBeGreaterThan(2);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(300_000);
});
