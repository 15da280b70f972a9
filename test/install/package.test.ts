import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchNode } from "../support/node.js";
import { repository, run, start } from "../support/processes.js";
import { consoleOf } from "../web/server/console.js";

// These install the last commit, as a user would get it, and so they need the npm registry.

/** The environment without what `npm run` adds to it, which would point a nested npm at this checkout. */
const plainEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));
plainEnv.PATH = process.env.PATH.split(":")
  .filter((folder) => !folder.includes("node_modules"))
  .join(":");

async function succeed(node, cwd, ...argv) {
  const result = await run(argv, {
    cwd,
    env: { ...plainEnv, JAAH_HOME: node.home, JAAH_NO_SCOPE: "1", npm_config_prefer_offline: "true" },
  });
  expect(result.code, `${argv.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result.stdout;
}

const [, follower] = /```ts\n(.*?)```/s.exec(readFileSync(`${repository}docs/api.md`, "utf8"));

/** The page with every file that it names, near or far, and the demo's runs behind it. */
async function useConsole(node, app) {
  const env = { ...plainEnv, JAAH_HOME: node.home, JAAH_NO_SCOPE: "1", TMPDIR: node.root };
  const argv = ["node_modules/.bin/jaah", "web", "--demo", "--no-open", "--format", "json"];
  const web = await consoleOf(start(argv, { cwd: app, env }));
  const paths = new Set(["/"]);
  for (const path of paths) {
    const { status, body } = await web.raw(path);
    expect(status, path).toBe(200);
    for (const [asset] of body.matchAll(/\/assets\/[\w.-]+/g)) paths.add(asset);
  }
  expect([...paths].filter((path) => path.endsWith(".js"))).not.toEqual([]);
  const landedRun = async () => (await web.operator.getSession({ sessionId: "free-shipping" })).session;
  await expect.poll(landedRun, { interval: 200 }).toMatchObject({ landing: { target: "main" } });
  expect((await web.stop()).code).toBe(0);
}

async function useInstalled(node, source) {
  const app = join(node.root, "app");
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), '{"type":"module"}');
  await succeed(node, app, "npm", "install", source);

  expect(await succeed(node, app, "node_modules/.bin/jaah", "run", "--agent", "demo", "hi")).toContain(
    "settled",
  );
  writeFileSync(join(app, "follow.ts"), follower);
  const strict = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
  await succeed(
    node,
    app,
    `${repository}node_modules/.bin/tsc`,
    ...strict,
    "--typeRoots",
    `${repository}node_modules/@types`,
    "follow.ts",
  );
  expect(await succeed(node, app, "node", "follow.js")).toMatch(
    /^session_start\n.*file_change\n.*session_end\nSETTLED\n$/s,
  );
  expect(readdirSync(join(app, "node_modules/jaah-runtime/proto/jaah/runtime/v1"))).toContain(
    "operator_service.proto",
  );
  const notices = readFileSync(join(app, "node_modules/jaah-runtime/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  expect(notices).toMatch(/^commander \d.*\nLicence: MIT$/m);
  expect(notices).toMatch(/^react-dom \d.*\nLicence: MIT$/m);
  await useConsole(node, app);
}

test("in a fresh clone npm start alone runs the demo, and what npm pack makes there installs and works", async () => {
  const node = scratchNode();
  const clone = join(node.root, "clone");
  await succeed(node, node.root, "git", "clone", "--quiet", repository, clone);

  expect(await succeed(node, clone, "npm", "start")).toMatch(
    /scripted.*\$ node test\.mjs.*sum\.mjs.*settled/s,
  );

  await node.stop();
  // As a later Node leaves it. Compiled code of the packer's machine must not be shipped.
  mkdirSync(join(clone, "dist/compile-cache"), { recursive: true });
  writeFileSync(join(clone, "dist/compile-cache/entry"), "");
  await succeed(node, clone, "npm", "pack", "--pack-destination", node.work);
  const tarball = join(node.work, readdirSync(node.work)[0]);
  expect(await succeed(node, clone, "tar", "-tf", tarball)).not.toContain("compile-cache");
  await useInstalled(node, tarball);
});

test("the package installs from a git URL and works", async () => {
  await useInstalled(scratchNode(), `git+file://${repository}`);
});
