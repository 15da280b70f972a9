import { afterAll, beforeEach } from "vitest";
import { runningNode } from "../support/node.js";
import { noBrowser, openBrowser } from "./browser.js";

/** A service, its console and a browser, for all tests of a file. */
export async function stageConsole(config = "max_runs = 16\n") {
  beforeEach(({ skip }) => skip(noBrowser));
  if (noBrowser) return {};
  const [node, browser] = await Promise.all([runningNode({ config, onEnd: afterAll }), openBrowser()]);
  const web = await browser.serve(node, [], { onEnd: afterAll });
  return { node, web, browser, visit: (path, options) => browser.visit(web, path, options) };
}
