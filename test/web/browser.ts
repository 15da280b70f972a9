// Chromium in a network namespace that has only loopback, and on it only the ports of the tests' consoles.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { openSandbox, whyNoSandbox } from "../support/sandbox.js";
import { cannot, lacks } from "../support/tools.js";
import { consoleOf } from "./server/console.js";

export const noBrowser =
  lacks("chromium") || cannot(whyNoSandbox() === undefined, "need a network namespace");

export const desktop = { width: 1280, height: 800 };
export const phone = { width: 390, height: 780 };
export const widths = [
  ["a desktop", desktop],
  ["a phone", phone],
] as const;

/** One browser for a file's tests. It cannot outlive the file, which must leave no process. */
export async function openBrowser() {
  const sandbox = await openSandbox();
  const home = mkdtempSync(join(tmpdir(), "jaah-browser-"));
  const program = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const executablePath = join(home, "chromium");
  writeFileSync(executablePath, `#!/bin/sh\nexec ${sandbox.enter.join(" ")} "${program}" "$@"\n`, {
    mode: 0o755,
  });
  const browser = await chromium.launch({
    executablePath,
    env: { PATH: process.env.PATH, HOME: home },
    // Each window would start two renderers for the popups of an address bar that nobody sees.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,MediaRouter,OptimizationHints,Translate",
    ],
  });
  afterAll(async () => {
    await browser.close();
    await sandbox.close();
    rmSync(home, { recursive: true, force: true });
  });

  /** Runs `jaah web` on the port that leads out of the namespace, since it knows only its own address. */
  async function serve(node, args = [], { onEnd = onTestFinished, ...options } = {}) {
    const door = await sandbox.listen();
    const { port } = door.address();
    const started = node.spawn("jaah", ["web", "--format", "json", "--port", String(port), ...args], options);
    const web = await consoleOf(started).catch((error) => {
      door.close();
      if (!error.message.includes("it is taken")) throw error;
    });
    if (web === undefined) return serve(node, args, { onEnd, ...options });
    door.on("connection", (inner) => {
      const outer = connect(port, "127.0.0.1");
      inner
        .setNoDelay()
        .on("error", () => outer.destroy())
        .on("close", () => outer.destroy());
      outer.setNoDelay().on("error", () => inner.destroy());
      inner.pipe(outer).pipe(inner);
    });
    onEnd(async () => {
      door.close();
      await web.stop();
    });
    return web;
  }

  /**
   * A new profile's first tab on a screen of a console. The test fails on any error in the browser's console, or on
   * a request that leaves the console. The browser logs each refused call, so those need `withFailedCalls`.
   */
  async function visit(
    web,
    path = "/",
    { withFailedCalls = false, fragment = `#token=${web.token}`, ...options } = {},
  ) {
    const context = await browser.newContext({ viewport: desktop, ...options });
    context.setDefaultTimeout(30_000);
    const faults = [];
    context.on("weberror", (event) => faults.push(event.error().stack));
    context.on("request", (request) => request.url().startsWith(web.origin) || faults.push(request.url()));
    context.on("console", (message) => {
      const isFailedCall = /\/jaah\.\w+\.v1\.|\/token$/.test(message.location().url);
      if (message.type() === "error" && !(withFailedCalls && isFailedCall))
        faults.push(`${message.text()} at ${message.location().url}`);
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults, "errors in the browser").toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(web.origin + path + fragment);
    return page;
  }

  return { serve, visit };
}

/** Fails on a serious finding of axe, and on a page that is wider than its window. */
export async function expectUsable(page) {
  // The legacy mode saves a second tab, which only frames need.
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ["violations"] })
    .setLegacyMode()
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    ),
  ).toEqual([]);
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, .scroller")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.className),
  );
  expect(tooWide, "boxes whose content is too wide").toEqual([]);
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });

export const field = (scope, name) => scope.getByLabel(name, { exact: true });

/** Waits until a text shows. */
export const shows = (scope, text) => scope.getByText(text).first().waitFor();

/** Passes a call of the page on to the console, and keeps the reply from the page. */
export async function loseReply(route) {
  const request = route.request();
  await fetch(request.url(), { method: "POST", headers: request.headers(), body: request.postDataBuffer() });
}
