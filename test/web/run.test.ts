import { describe, expect, test } from "vitest";
import { endedRun, run, say, startRun } from "./agent.js";
import { button, expectUsable, field, loseReply, phone, shows, widths } from "./browser.js";
import { stageConsole } from "./stage.js";

const { node, web, visit } = await stageConsole();

const logOf = (page) => page.getByRole("log");

/** Whether a text is within the transcript's frame. */
async function isInView(page, text) {
  const [frame] = await logOf(page).evaluateAll((found) =>
    found.map((one) => one.getBoundingClientRect().toJSON()),
  );
  const [top] = await logOf(page)
    .getByText(text, { exact: true })
    .evaluateAll((found) => found.map((one) => one.getBoundingClientRect().top));
  return top >= frame?.top && top < frame?.bottom;
}

async function send(page, text) {
  await field(page, "Message").fill(text);
  await page.keyboard.press("Control+Enter");
}

describe.each(widths)("on %s", (_, viewport) => {
  test("a transcript shows each kind of item, and its run is steered, interrupted, closed and resumed", async () => {
    const { id, agent } = await startRun(node, [], { supervision: "interactive" });
    const lines = [
      "plan Read,Write",
      "think a private thought",
      say("It is **bold**."),
      run("npm test", "\x1b[31mbroken\x1b[0m", 3),
      `edit ${node.work}/a.js`,
      "spend m",
      "hold never",
    ];
    const page = await visit(`/runs/${id}`, { viewport, colorScheme: viewport === phone ? "dark" : "light" });
    await send(page, lines.join("\n"));
    const log = logOf(page);
    await shows(log.locator(".line.added"), "let a = 2;");
    await shows(log.locator("strong"), "bold");
    await shows(log.locator(".ansi-red"), "broken");
    await shows(log, "exit 3");
    await shows(log, "Plan 1/2");
    expect(await log.locator(".markdown", { hasText: "a private thought" }).count()).toBe(0);
    await button(log, "Thought").click();
    await shows(log.locator(".markdown"), "a private thought");
    await expectUsable(page);
    if (viewport === phone) await button(page, "Details").click();
    for (const fact of ["$1.25", "25% of 200,000", "Write"]) await shows(page.locator(".run-details"), fact);
    await page.keyboard.press("Escape");

    await send(page, "one more thing");
    await shows(page.locator(".outgoing"), "Stored");
    await button(page, "Interrupt").click();
    await page.locator(".outgoing").waitFor({ state: "detached" });
    await shows(log.locator(".said", { hasText: "one more thing" }), "delivered");

    await button(page, "End run").click();
    await button(page, "End the run").click();
    await button(page, "Resume").waitFor();
    await send(page, "and again");
    await expect.poll(() => agent.prompts().slice(1)).toEqual(["one more thing", "and again"]);
    await page.locator(".outgoing").waitFor({ state: "detached" });
    await shows(log, /^Attempt 2/);
    await node.close(id);
  });
});

test("a long run opens at its end, and find, the next failure and a link reach all of it", async () => {
  const { id } = await endedRun(node, ["flood 1-700", run("make", "it broke", 2), "flood 701-5000"]);
  const page = await visit(`/runs/${id}`);
  await expect.poll(() => isInView(page, "did 5000.")).toBe(true);
  expect(await page.locator(".entry").count()).toBeLessThan(40);

  await page.keyboard.press("n");
  await expect.poll(() => isInView(page, "it broke")).toBe(true);
  await field(page, "Find in this run").fill("DID 250");
  for (const [hit, text] of [
    ["1 of 11", "did 250."],
    ["2 of 11", "did 2500."],
  ]) {
    await page.keyboard.press("Enter");
    await shows(page, hit);
    await expect.poll(() => isInView(page, text)).toBe(true);
  }

  await page.locator(".entry", { hasText: "did 2502." }).getByRole("link").press("Enter");
  await page.reload();
  await shows(page.locator(".entry[aria-current]"), "did 2502.");
  await expect.poll(() => isInView(page, "did 2502.")).toBe(true);
  await button(page, "Jump to the end").click();
  await expect.poll(() => isInView(page, "did 5000.")).toBe(true);

  // Scrolling reads page after page, and drops the far end on the way.
  const scrollsTo = (text, top) =>
    expect
      .poll(
        () =>
          logOf(page)
            .evaluate((log, top) => log.scrollTo({ top }), top)
            .then(() => isInView(page, text)),
        { timeout: 60_000 },
      )
      .toBe(true);
  await scrollsTo("did 1.", 0);
  await scrollsTo("did 5000.", 1e9);
});

test("a transcript follows the end, unless the reader has scrolled away", async () => {
  const { id, agent } = await startRun(node, [
    "flood 1-40",
    "hold one",
    "flood 41-80",
    "hold two",
    "flood 81-120",
  ]);
  const page = await visit(`/runs/${id}`);
  await expect.poll(() => isInView(page, "did 40.")).toBe(true);
  agent.release("one");
  await expect.poll(() => isInView(page, "did 80.")).toBe(true);
  await logOf(page).press("Home");
  await expect.poll(() => isInView(page, "did 1.")).toBe(true);
  agent.release("two");
  await button(page, "Resume").waitFor();
  expect(await isInView(page, "did 1.")).toBe(true);
  await button(page, "Jump to the end").click();
  await expect.poll(() => isInView(page, "did 120.")).toBe(true);
});

test("after a kill of the service the page says so, keeps what was typed, and then equals the log", async () => {
  const { id, agent } = await startRun(node, ["drip stop"], { supervision: "interactive" });
  const page = await visit(`/runs/${id}`, { withFailedCalls: true });
  await shows(logOf(page), /^did \d+/);
  await field(page, "Message").fill("sent in the dark");
  // A console that cannot act starts no new service, and so the gap lasts until the page has shown it.
  await page.route("**/jaah.runtime.v1.*/*", (route) => route.abort());
  await node.stop("SIGKILL");
  await shows(page, "Reconnecting…");
  await page.keyboard.press("Control+Enter");
  await shows(page.locator(".outgoing"), "Sending…");
  await field(page, "Message").fill("a draft");
  await page.unrouteAll();
  await shows(page.locator(".outgoing"), "Stored");
  agent.release("stop");
  await node.event(id, "turn_start", ({ data }) => data.prompt === "sent in the dark");
  await node.inState(id, "idle");
  await node.close(id);
  const { events } = await node.ended(id);
  await shows(logOf(page), "Attempt 1 ended");

  const logged = events.filter(({ status, kind }) => status === "completed" && /message|command/.test(kind));
  await expect
    .poll(() => everyText(page))
    .toEqual(logged.map(({ data }) => (data.text ?? data.output).trim()));
  expect(agent.prompts()).toEqual(["drip stop", "sent in the dark"]);
  await page.getByText("Reconnecting…").waitFor({ state: "detached" });
  await page.reload();
  expect(await field(page, "Message").inputValue()).toBe("a draft");
});

/** Scrolls through the transcript, and gives its messages and outputs. A row that is doubled shows twice. */
function everyText(page) {
  return logOf(page).evaluate(async (log) => {
    const texts = [];
    for (let top = 0; top < log.scrollHeight; top += log.clientHeight) {
      log.scrollTo({ top });
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      for (const row of log.querySelectorAll("[data-index]"))
        texts[row.dataset.index] = row.querySelector(".markdown, .output pre")?.textContent;
    }
    return texts.filter(Boolean);
  });
}

test("a message whose reply is lost is sent again, also after a reload, and arrives once", async () => {
  const { id, agent } = await startRun(node, [], { supervision: "interactive" });
  const page = await visit(`/runs/${id}`, { withFailedCalls: true });
  await page.route("**/SendIntent", async (route) => {
    await loseReply(route);
    await route.abort().catch(() => {});
  });
  await send(page, "only once");
  await shows(logOf(page), "only once");
  await page.reload();
  await shows(page.locator(".outgoing"), "only once");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.locator(".outgoing").waitFor({ state: "detached" });
  await send(page, "the last");
  await expect.poll(agent.prompts).toEqual(["only once", "the last"]);
  await node.close(id);
});

test("a run that has spent its budget is resumed with a higher one", async () => {
  const { id, agent } = await endedRun(node, ["spend m", "hold never"], { limits: { max_tokens: 500 } });
  const page = await visit(`/runs/${id}`);
  await button(page, "Resume with changes").click();
  await field(page, "What to do next").fill("go on");
  await field(page, "Tokens").fill("900000");
  await button(page, "Resume the run").click();
  await shows(logOf(page), "Attempt 2 ended: settled");
  expect(agent.prompts().at(-1)).toBe("go on");
});

test("a message outlives the tab that could not send it", async () => {
  const { id, agent } = await startRun(node, [], { supervision: "interactive" });
  const page = await visit(`/runs/${id}`, { withFailedCalls: true });
  await page.route("**/SendIntent", (route) => route.abort());
  await send(page, "a long review");
  await shows(page.locator(".outgoing"), "Sending…");
  await page.close();
  await (await page.context().newPage()).goto(web.url);
  await expect.poll(agent.prompts).toEqual(["a long review"]);
  await node.close(id);
});

test("a subagent's work stands indented under its title", async () => {
  const { id } = await endedRun(node, ["delegate Survey the code"]);
  const log = logOf(await visit(`/runs/${id}`));
  await shows(log.locator("[data-kind=subagent]"), "Survey the code");
  await shows(log.locator(".nested"), "The child reports.");
  expect(await log.locator(".nested").count()).toBe(1);
});

test("a message that no agent took says so, and goes back into the box", async () => {
  const { id } = await startRun(node, ["hold never"]);
  await node.inState(id, "running");
  const page = await visit(`/runs/${id}`);
  await send(page, "too late");
  await shows(page.locator(".outgoing"), "Stored");
  await node.close(id);
  await shows(page, "Not delivered: no agent took it");
  await button(page, "Put it back in the box").click();
  expect(await field(page, "Message").inputValue()).toBe("too late");
});

test("seven tabs all stay live, though a browser has six connections", async () => {
  const { id, agent } = await startRun(node, ["flood 1-1", "hold go", "flood 2-2"]);
  const pages = [await visit(`/runs/${id}`, { viewport: phone })];
  await shows(logOf(pages[0]), "did 1.");
  while (pages.length < 7) {
    // As a bookmark would, with no token in its address.
    const page = await pages[0].context().newPage();

    await page.goto(`${web.origin}/runs/${id}`);
    await shows(logOf(page), "did 1.");
    pages.push(page);
  }
  agent.release("go");
  for (const page of pages) await shows(logOf(page), "did 2.");
});
