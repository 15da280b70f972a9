// The web console in Chromium: its first load, a long run, many sessions, a large diff, and the demo's start.
import { expect, test } from "vitest";
import { SessionState } from "../../gen/jaah/runtime/v1/session_pb.js";
import { indexStatus, writeEndedSessions } from "../index/ended-sessions.js";
import { project } from "../landing/project.js";
import { runningNode, scratchNode } from "../support/node.js";
import { until } from "../support/processes.js";
import { openBrowser } from "../web/browser.js";
import { openConsole } from "../web/server/console.js";
import { benchAgent, median, quantile, report, scaled } from "./measure.js";

const { serve, visit } = await openBrowser();

const rounds = 3;
const longMs = 800_000;

/** Opens a screen in a new profile, and gives the last page. The time is from the navigation until `selector` shows. */
async function reportOpening(what, web, path, selector, most) {
  const times = [];
  let page = null;
  for (let round = 0; round < rounds; round++) {
    await page?.close();
    page = await visit(web, path);
    const sighting = await page.waitForFunction(
      ({ css, text }) =>
        [...document.querySelectorAll(css)].some(({ textContent }) => textContent.includes(text)) &&
        performance.now(),
      selector,
    );
    times.push((await sighting.jsonValue()) / 1000);
  }
  report(`${what}: opens`, median(times), "s", most);
  return page;
}

async function reportHeap(what, page, most) {
  const devtools = await page.context().newCDPSession(page);
  const { usedSize } = await devtools.send("Runtime.getHeapUsage");
  report(`${what}: the page's heap`, usedSize / 1e6, "MB", most);
}

/** Scrolls by so many pixels in each of 300 frames. A frame takes 17 ms if the page keeps up. */
async function reportScrolling(what, page, css, pixels) {
  const gaps = await page.locator(css).evaluate(async (scroller, step) => {
    const gaps = [];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; last += gaps.at(-1)) {
      scroller.scrollTop += step;
      gaps.push((await new Promise(requestAnimationFrame)) - last);
    }
    return gaps;
  }, pixels);
  report(`${what}: a frame while scrolling, median`, median(gaps), "ms");
  report(`${what}: a frame while scrolling, 95th percentile`, quantile(gaps, 0.95), "ms", 50);
}

test("the first screen", async () => {
  const node = scratchNode();
  writeEndedSessions(node.home, 10);
  await node.start();
  const page = await reportOpening("the first screen", await serve(node), "/", {
    css: ".run-row",
    text: "old-",
  });
  const sizes = await page.evaluate(() =>
    performance
      .getEntries()
      .flatMap(({ name, encodedBodySize }) => (name.includes("/jaah.") ? [] : (encodedBodySize ?? []))),
  );
  report("the first screen: loads, gzipped", sizes.reduce((sum, size) => sum + size) / 1000, "KB", 300);
});

test("a run of 100,000 events", async () => {
  const calls = scaled(50_000);
  const what = `${2 * calls} events`;
  const node = await runningNode();
  const sessionId = await node.launch(benchAgent, { prompt: `tools ${calls}` });
  await until(async () => (await node.session(sessionId)).state === "ended", what, longMs);
  const web = await serve(node);

  const readAt = performance.now();
  const { events } = await node.client.readEvents({ sessionId, beforeSeq: BigInt(calls) });
  report(`${what}: ReadEvents of a page in the middle`, performance.now() - readAt, "ms");
  expect(events.at(-1).seq).toBe(BigInt(calls - 1));

  const lastCall = { css: "[role=log] [data-index]", text: `echo ${calls - 1}` };
  const page = await reportOpening(what, web, `/runs/${sessionId}`, lastCall, 2);
  await reportHeap(what, page, 150);
  await reportScrolling(what, page, "[role=log]", -120);
  await reportHeap(`${what}, after scrolling back`, page, 150);
});

test("5,000 sessions", async () => {
  const count = scaled(5000);
  const what = `${count} sessions`;
  const node = scratchNode();
  writeEndedSessions(node.home, count);
  await node.start();
  await until(async () => !(await indexStatus(node)).catchingUp, "the index", longMs);
  const wholeList = { css: ".group-heading .count", text: count.toLocaleString("en") };
  const page = await reportOpening(what, await serve(node), "/", wholeList);
  await reportScrolling(what, page, ".scroller", 120);
  await reportHeap(what, page);
});

test("a diff of 500 files", async () => {
  const count = scaled(500);
  const what = `a diff of ${count} files`;
  const writeFiles = (factor) => `for n in $(seq ${count}); do mkdir -p src/part$((n % 20))
    seq 120 | awk '{ print "export const value" $1 " = scale(" ($1 % 6 ? $1 : $1 * ${factor}) ");" }' > src/part$((n % 20))/file$n.ts; done`;
  const node = await runningNode();
  const repo = project(node, `${writeFiles(1)}; git add -A; git commit -qm files`);
  const sessionId = await repo.work(writeFiles(2));
  expect((await node.session(sessionId)).stat.files).toBe(count);
  const firstLine = { css: ".diff .line", text: "export const" };
  const page = await reportOpening(what, await serve(node), `/runs/${sessionId}/changes`, firstLine);
  await reportScrolling(what, page, ".scroller.diff", 120);
  await reportHeap(what, page);
});

test("the demo", async () => {
  const node = scratchNode();
  const startedAt = performance.now();
  const elapsed = () => (performance.now() - startedAt) / 1000;
  const web = await openConsole(node, ["--demo"], { env: { TMPDIR: node.root } });
  report("jaah web --demo: its link", elapsed(), "s");
  await until(async () => {
    const { sessions } = await web.operator.listSessions({});
    const busy = sessions.filter(({ state }) =>
      [SessionState.STARTING, SessionState.RUNNING].includes(state),
    );
    return busy.length === 1 && sessions.some(({ landing }) => landing);
  });
  report("jaah web --demo: every run in its state", elapsed(), "s", 15);
  await web.stop();
});
