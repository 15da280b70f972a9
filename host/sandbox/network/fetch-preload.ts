// Every Node process in a sandbox starts with this. It leads `fetch` to the proxy where Node has no NODE_USE_ENV_PROXY.
// It loads nothing before the first call, and keeps to syntax that a project's own, older Node can read.
import { createRequire } from "node:module";

const major = Number.parseInt(process.versions.node, 10);

if (major < 24) {
  hideExperimentalWarning();
  const hasOwnSupport = major >= 22 && process.allowedNodeEnvironmentFlags.has("--use-env-proxy");
  if (!hasOwnSupport && typeof globalThis.fetch === "function") proxyAtFirstFetch();
}

function proxyAtFirstFetch(): void {
  const plainFetch = globalThis.fetch;
  let isProxied = false;
  globalThis.fetch = function fetch(input, init): Promise<Response> {
    if (!isProxied) {
      isProxied = true;
      const load = createRequire(import.meta.url);
      (load("./fetch-proxy.bundle.js") as typeof import("./fetch-proxy.js")).proxyFetch();
    }
    return plainFetch(input, init);
  };
}

/** undici 6 calls its proxy agent experimental, on the stderr of a program that never asked for it. */
function hideExperimentalWarning(): void {
  for (const print of process.listeners("warning")) {
    process.off("warning", print);
    process.on(
      "warning",
      (warning: NodeJS.ErrnoException) => warning.code === "UNDICI-EHPA" || print(warning),
    );
  }
}
