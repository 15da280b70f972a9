import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { create } from "@bufbuild/protobuf";
import { durationMs } from "@bufbuild/protobuf/wkt";
import { parse, TomlError } from "smol-toml";
import { type Config, ConfigSchema, type ModelPrices } from "../../../gen/jaah/store/v1/config_pb.js";
import { baseUrlRule, isBaseUrl } from "../base/base-url.js";
import { messageOf } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { fromPlain } from "../base/plain/read.js";
import { decodeText, readFileBytes } from "../base/text-file.js";
import { checkFleet, fleetFiles } from "../fleet/settings.js";
import { isVariableName } from "../launch/check-changeable.js";
import { checkSandboxSettings } from "../launch/check-sandbox.js";
import { modelKeyVariables } from "../launch/environment.js";
import { checkResources } from "../launch/resources.js";
import { checkAgent } from "./config-agent.js";
import { anchorHook, checkHooks } from "./config-hook.js";
import { anchorLaunchers, checkLaunchers } from "./config-launcher.js";
import { checkOtel } from "./config-otel.js";
import { systemSocketDir } from "./paths.js";

const logLevels = ["error", "warn", "info", "debug"];

/** Reads a config.toml strictly, and makes its paths absolute. Without `path` it is the state folder's, if any. */
export async function readConfig(stateDir: string, path?: string): Promise<Config> {
  const file = path ?? join(stateDir, "config.toml");
  if (path === undefined && !existsSync(file)) return create(ConfigSchema);
  const text = decodeText(await readFileBytes(file, limits.configBytes), file);
  try {
    const config = fromPlain(ConfigSchema, parse(text), { strict: true });
    check(config);
    anchor(config, resolve(file, ".."));
    anchorLaunchers(config, resolve(file, ".."));
    if (config.sandbox)
      checkSandboxSettings(config.sandbox, (holds, key, problem) => need(holds, `sandbox.${key}`, problem));
    return config;
  } catch (error) {
    // The parser's own message goes on to quote the file.
    const where = error instanceof TomlError ? `${file}:${error.line}:${error.column}` : file;
    throw new Error(`${where}: ${messageOf(error).split("\n", 1)[0]}`);
  }
}

function need(holds: unknown, key: string, problem: string): void {
  if (!holds) throw new Error(`${key}: ${problem}`);
}

function check(config: Config): void {
  const { maxRuns, logLevel, retention, system, forward, tls, metrics, fleet } = config;
  need(maxRuns !== 0, "max_runs", "must be at least 1");
  need(
    logLevel === "" || logLevels.includes(logLevel),
    "log_level",
    `must be one of ${logLevels.join(", ")}`,
  );
  need(
    !retention || durationMs(retention) > 0,
    "retention",
    "must be more than 0; leave it out to keep all sessions",
  );
  for (const [name, agent] of Object.entries(config.agents)) checkAgent(name, agent, need);
  for (const [model, prices] of Object.entries(config.prices)) checkPrices(model, prices);
  need(config.passEnv.every(isVariableName), "pass_env", "a variable's name has only letters, digits and _");
  const keyVariable = config.passEnv.find((name) => modelKeyVariables.has(name));
  need(keyVariable === undefined, "pass_env", `${keyVariable} holds a model key; add an account instead`);
  if (system) need(system.runAs, "system.run_as", "is required");
  if (forward) {
    need(isBaseUrl(forward.url), "forward.url", baseUrlRule);
    need(forward.tokenFile, "forward.token_file", "is required");
  }
  if (tls) {
    addressOf("tls.listen", tls.listen);
    need(
      tls.certFile && tls.keyFile && tls.clientCaFile,
      "tls",
      "needs cert_file, key_file and client_ca_file",
    );
  }
  if (metrics) addressOf("metrics.listen", metrics.listen);
  if (fleet) checkFleet(fleet, need);
  if (config.otel) checkOtel(config.otel, need);
  checkHooks(config, need);
  checkResources(config.resources, (holds, key, problem) => need(holds, `resources.${key}`, problem));
  checkLaunchers(config, need);
}

function checkPrices(model: string, { input, output, cacheRead, cacheWrite }: ModelPrices): void {
  const table = `prices.${JSON.stringify(model)}`;
  need(input !== undefined && output !== undefined, table, "needs input and output");
  const prices = [input, output, cacheRead, cacheWrite].filter((price) => price !== undefined);
  const areSound = prices.every((price) => Number.isFinite(price) && price >= 0);
  need(areSound, table, "a price is 0 or more, in US dollars for a million tokens");
}

function anchor({ system, forward, tls, fleet, hooks, sandbox, otel }: Config, folder: string): void {
  if (otel) otel.headersFile &&= resolve(folder, otel.headersFile);
  if (sandbox)
    for (const key of ["allowRead", "allowWrite"] as const)
      sandbox[key] = sandbox[key].map((path) => path && resolve(folder, path));
  for (const hook of hooks) anchorHook(hook, folder);
  if (system) system.socketDir = resolve(folder, system.socketDir || systemSocketDir);
  if (forward) forward.tokenFile = resolve(folder, forward.tokenFile);
  if (tls)
    for (const key of ["certFile", "keyFile", "clientCaFile"] as const) tls[key] = resolve(folder, tls[key]);
  if (fleet) for (const key of fleetFiles) fleet[key] &&= resolve(folder, fleet[key]);
}

export function addressOf(key: string, text: string): { host: string; port: number } {
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(text) ?? [];
  const host = bracketed ?? bare;
  if (host !== undefined && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new Error(`${key}: must be a host and a port, such as "127.0.0.1:7443"`);
}
