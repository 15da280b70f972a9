import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { build } from "esbuild";
import { noticesFor } from "./esbuild.notices.mjs";
import { buildPage } from "./esbuild.web.mjs";

/** `dist/<name>.js` starts each. Services of earlier releases spawn these files, so the names stay. */
const programs = {
  jaah: "services/cli/main.ts",
  jaahd: "services/control/main.ts",
  "jaahd-index": "services/control/store/index/main.ts",
  "jaah-acp-host": "host/main.ts",
  "control-mcp": "services/mcp/main.ts",
  "demo-agent": "services/demo/main.ts",
  "demo-node": "services/demo/node/main.ts",
};

/** Code that only some runs need. A program loads it with `loadBundle`. */
const extras = {
  editor: "services/editor/main.ts",
  "fetch-preload": "host/sandbox/network/fetch-preload.ts",
  "fetch-proxy": "host/sandbox/network/fetch-proxy.ts",
  "list-prices": "services/control/prices/list-prices.ts",
  "nats-client": "services/shared/fleet/nats-client.ts",
  "otlp-exporter": "services/control/traces/otlp-exporter.ts",
  "outbound-proxy": "host/gateway/route/outbound-proxy.ts",
  "schema-worker": "services/control/result-schema/worker.ts",
  web: "services/cli/web/main.ts",
};

/** Packages with native code, which are installed beside the bundles. */
const external = ["koffi", "libsql"];

const common = { bundle: true, platform: "node", target: "node20", write: false, logLevel: "warning" };

// Node starts a CommonJS program faster than an ES module. CommonJS has no `import.meta`.
const asCommonJs = {
  format: "cjs",
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict";\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
  supported: { "dynamic-import": false },
};

/** A rename keeps a program that starts during the build from reading half a file. */
async function emit(path, content, mode = 0o644) {
  const draft = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, content, { mode });
  await rename(draft, path);
}

const building = buildPage("dist/web");

// No code splitting: a bundle is one file, read once, so a running program needs no part of a later release.
const bundles = await build({
  ...common,
  ...asCommonJs,
  entryPoints: { ...programs, ...extras },
  outdir: "dist",
  entryNames: "[name].bundle",
  external,
  mainFields: ["module", "main"],
  // A process keeps its source in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  sourcemap: true,
  sourcesContent: false,
  metafile: true,
});

const launchers = await build({
  ...common,
  ...asCommonJs,
  entryPoints: Object.keys(programs).map((name) => ({ in: "services/shared/base/launcher.ts", out: name })),
  outdir: "dist",
});

const library = await build({
  ...common,
  entryPoints: ["services/shared/client/index.ts"],
  outdir: "dist/library",
  format: "esm",
  packages: "external",
  sourcemap: true,
  sourcesContent: false,
});

const page = await building;

await emit("dist/package.json", '{ "type": "commonjs" }\n');
await emit("dist/library/package.json", '{ "type": "module" }\n');
await emit("dist/THIRD-PARTY-NOTICES.txt", noticesFor(bundles.metafile, page.metafile));
for (const file of [...bundles.outputFiles, ...library.outputFiles]) await emit(file.path, file.contents);
for (const file of launchers.outputFiles) await emit(file.path, file.contents, 0o755);

// The page's assets have their content's hash in their names, so those of earlier builds would pile up.
for (const file of page.files) await emit(file.path, file.contents);
const current = new Set(page.files.map(({ path }) => path));
for (const name of await readdir("dist/web/assets")) {
  const path = resolve("dist/web/assets", name);
  const isDraft = /\.\d+$/.test(name);
  if (!current.has(path) && !isDraft) await rm(path, { force: true });
}
