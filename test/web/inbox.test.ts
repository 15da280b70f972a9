import { describe, expect, test } from "vitest";
import { greeter, shellRun } from "../sandbox/network-rig.js";
import { lacks } from "../support/tools.js";
import { permit, startRun } from "./agent.js";
import { button, expectUsable, loseReply, shows, widths } from "./browser.js";
import { stageConsole } from "./stage.js";

const { node, visit } = await stageConsole();

const cardOf = (page, { id }) => page.getByRole("article", { name: new RegExp(` of ${id}$`) });

describe.each(widths)("on %s", (_, viewport) => {
  test("a question, a permission and a gate are answered in place, by keyboard or mouse", async () => {
    const page = await visit("/inbox", { viewport, withFailedCalls: true });
    const question = await startRun(node, ["ask May I rm src/*/old/*?"]);
    await node.request(question.id);
    const [permission, gate] = await Promise.all([
      startRun(node, [permit("git push origin\u202e\x1b[2K main")], { ask_before: ["publish"] }),
      startRun(node, ["done All is well"], { supervision: "task", gate: true }),
    ]);
    await expect.poll(() => page.title()).toBe("(3) Inbox · Jaah");
    await shows(cardOf(page, permission), String.raw`git push origin\u202e\x1b[2K main`);
    await shows(cardOf(page, gate), "All is well");
    await shows(cardOf(page, question), "May I rm src/*/old/*?");
    await expectUsable(page);

    for (const key of ["j", "Tab", "Tab", "ArrowDown", "Tab", "9", "Enter"]) await page.keyboard.press(key);
    await shows(page.getByRole("group", { name: "How many?" }), "Give at most 5");
    await page.reload();
    expect(await page.getByRole("radio", { name: "blue" }).isChecked()).toBe(true);
    await page.getByRole("textbox", { name: "How many?" }).fill("3");
    await page.keyboard.press("Enter");
    await expect
      .poll(question.agent.notes)
      .toEqual([{ action: "accept", content: { colour: "blue", count: 3 } }]);

    await button(cardOf(page, permission), "Reject").click();
    await expect.poll(permission.agent.notes).toEqual(["reject_once"]);
    await button(cardOf(page, gate), "Approve").click();
    expect((await node.ended(gate.id)).end.outcome).toBe("settled");
    await shows(page, "No question waits");
    expect(await page.title()).toBe("Inbox · Jaah");
  });
});

test("an answer that someone else gave first is named, and what was typed can still go to the agent", async () => {
  const { id, agent } = await startRun(node, ["ask Which?"], { supervision: "interactive" });
  const page = await visit("/inbox", { withFailedCalls: true });
  await page.getByRole("radio", { name: "blue" }).check();
  await page.getByRole("textbox", { name: "Anything else?" }).fill("a dark shade, please");
  // The other answer comes while this one is on its way.
  await page.route("**/AnswerRequest", async (route) => {
    await node.answer((await node.request(id)).requestId, { colour: "red" });
    await route.continue();
  });
  await button(page, "Answer").click();
  await shows(page, /Answered: colour=red/);
  await page.reload();
  await shows(cardOf(page, { id }), "a dark shade, please");
  await expectUsable(page);
  await button(page, "Send it as a message").click();
  await expect.poll(() => agent.prompts().slice(1)).toEqual(["blue\na dark shade, please"]);
  await node.close(id);
});

test.each(["repeated", "cut off by a reload"])(
  "an answer whose reply is lost counts as used, when its call is %s",
  async (fate) => {
    const { id, agent } = await startRun(node, ["ask Which?"]);
    const page = await visit("/inbox", { withFailedCalls: true });
    await page.getByRole("radio", { name: "None" }).check();
    await page.route(
      "**/AnswerRequest",
      async (route) => {
        await loseReply(route);
        if (fate === "repeated") await route.abort();
      },
      { times: 1 },
    );
    await button(page, "Answer").click();
    await node.ended(id);
    if (fate === "repeated") await shows(page, `Your answer to ${id} is stored`);
    else await page.reload();
    await shows(page, "No question waits");
    expect(agent.notes()).toMatchObject([{ content: { colour: "" } }]);
  },
);

test("a card that slides under the pointer takes no click at once", async () => {
  const runs = [];
  for (const _ of [1, 2]) {
    runs.push(await startRun(node, [permit("git push")], { ask_before: ["publish"] }));
    await node.request(runs.at(-1).id);
  }
  const page = await visit("/inbox");
  await cardOf(page, runs[1]).waitFor();
  await page.locator("[data-moved]").first().waitFor({ state: "detached" });
  await button(cardOf(page, runs[0]), "Allow once").evaluate((aimedAt) => {
    const { x, y } = aimedAt.getBoundingClientRect();
    const underPointer = () => document.elementFromPoint(x + 9, y + 9).tagName;
    window.hits = [underPointer()];
    new MutationObserver(() => window.hits.push(underPointer())).observe(aimedAt.closest(".loose"), {
      childList: true,
    });
  });
  await node.close(runs[0].id);
  await expect.poll(() => page.evaluate("hits")).toEqual(["BUTTON", "DIV"]);
  await node.close(runs[1].id);
});

test("a double click answers one request, and not the one that takes its place", async () => {
  const runs = [];
  for (const _ of [1, 2]) {
    runs.push(await startRun(node, [permit("git push")], { ask_before: ["publish"] }));
    await node.request(runs.at(-1).id);
  }
  const page = await visit("/inbox");
  await button(cardOf(page, runs[0]), "Allow once").click();
  await cardOf(page, runs[0]).waitFor({ state: "detached" });
  await page.locator("[data-moved]").waitFor({ state: "detached" });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(cardOf(page, runs[1]), "Reject").click();
  await expect.poll(() => runs.flatMap(({ agent }) => agent.notes())).toEqual(["allow_once", "reject_once"]);
});

test("desktop notifications come only once they are turned on", async () => {
  const page = await visit("/inbox", { permissions: ["notifications"] });
  await shows(page, "No question waits");
  await page.evaluate(() => {
    window.announced = [];
    window.Notification = new Proxy(Notification, {
      construct: (_, [title]) => window.announced.push(title) && {},
    });
  });
  await page.keyboard.press("u");
  const quiet = await startRun(node, ["ask First?"]);
  await expect.poll(() => page.title()).toMatch(/^\(1\)/);
  await page.keyboard.press("i");
  await button(page, "Desktop notifications").click();
  await page.locator("[aria-pressed=true]").waitFor();
  await page.keyboard.press("r");
  const loud = await startRun(node, ["ask Second?"]);
  await expect.poll(() => page.evaluate("announced")).toEqual([`Question: ${loud.id} needs you`]);
  await Promise.all([quiet, loud].map(({ id }) => node.close(id)));
});

test.skipIf(lacks("bwrap"))(
  "a sandbox's question about a host is answered here, and its refusal shows in the transcript",
  async () => {
    const origin = await greeter();
    const run = await shellRun(node, { on_denied: "ask" });
    const page = await visit("/inbox");
    const allowed = run.sh(`curl -s ${origin.url}`);
    await shows(cardOf(page, run), `Allow a connection to ${origin.authority}?`);
    await button(page, /once/i).click();
    expect((await allowed).stdout).toBe("hello");

    await page.goto(new URL(`/runs/${run.id}`, page.url()).href);
    const refused = run.sh(`curl -s ${origin.url}`);
    await cardOf(page, run).getByRole("button").last().click();
    await refused;
    await shows(page.getByRole("log"), `Network: ${origin.authority}, allowed once`);
    await shows(page.getByRole("log"), `Network: refused ${origin.authority}, as a person said no`);
    await run.close();
  },
);
