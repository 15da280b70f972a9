// The variables that lead a sandbox's programs to its proxy.
import { hostname } from "node:os";
import { installedFile } from "../../../services/shared/base/installation.js";
import type { Environment } from "../../../services/shared/launch/environment.js";
import { localhostNames } from "./addresses.js";

/** They name a proxy that cannot be reached from inside, and may hold its password. */
const outsideProxy = /^((https?|all|ftp|wss?|no)_proxy|(npm_config|yarn|pip|cargo)_(https?_)?(no_?)?proxy)$/i;

export function withProxyVariables(env: Environment, port: number): Environment {
  const url = `http://127.0.0.1:${port}`;
  // Development servers print these two as their address, and both lead to the loopback inside.
  const direct = [...localhostNames, "0.0.0.0", hostname()].join(",");
  // Java reads no such variable. JAVA_TOOL_OPTIONS would reach every JVM, and make each say so on stderr.
  const java = ["http", "https"].map(
    (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`,
  );
  const preload = installedFile("fetch-preload.bundle.js").replace(/["\\]/g, "\\$&");
  const joined = (...options: (string | undefined)[]): string => options.filter(Boolean).join(" ");
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !outsideProxy.test(name))),
    HTTP_PROXY: url,
    http_proxy: url,
    HTTPS_PROXY: url,
    https_proxy: url,
    NO_PROXY: direct,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: "1",
    NODE_OPTIONS: joined(`--require "${preload}"`, env.NODE_OPTIONS),
    MAVEN_OPTS: joined(env.MAVEN_OPTS, ...java, "-Daether.connector.http.useSystemProperties=true"),
    GRADLE_OPTS: joined(env.GRADLE_OPTS, ...java),
  };
}
