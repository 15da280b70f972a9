// Each rule takes the parsed sources, and gives one line for each breach.
import { isBuiltin } from "node:module";
import { AGENT_METHODS, CLIENT_METHODS, PROTOCOL_METHODS } from "@agentclientprotocol/sdk";
import { builtInProfiles } from "../../services/shared/agents/registry.js";
import { reachedFrom } from "./sources.js";

/** Time comes to these only as a number in a command. */
const stateMachines = ["host/attempt/state-machine", "services/control/session/"];

/** These do no I/O and read no real clock. The normaliser stamps and paces by the clock that it is given. */
export const pureCode = ["host/events/", ...stateMachines];

/** The folders of the service that may import only certain others of it. */
export const serviceLayers = {
  "services/control/session/": [],
  "services/control/store/": ["services/control/session/"],
};

export const browserCode = ["services/shared/events/", "services/web/"];

const isIn = (path, prefixes) => [prefixes].flat().some((prefix) => path.startsWith(prefix));
const filesIn = (sources, prefixes) => [...sources.values()].filter(({ path }) => isIn(path, prefixes));
const filesOutside = (sources, prefix) => [...sources.values()].filter(({ path }) => !isIn(path, prefix));
const localTargets = (file) => file.imports.filter(({ isLocal }) => isLocal).map(({ target }) => target);
const modulesIn = (imports) => imports.filter(({ isLocal }) => !isLocal).map(({ target }) => target);
const breaches = (file, verb, things) =>
  [...new Set(things)].map((thing) => `${file.path} ${verb} ${JSON.stringify(thing)}`);

export function foreignImports(sources) {
  return [...sources.values()].flatMap((file) => {
    const program = file.path.split("/", file.path.startsWith("services/") ? 2 : 1).join("/");
    const allowed = [`${program}/`, "gen/", "services/shared/", "package.json"];
    const isForeign = (target) => !isIn(target, allowed) || target.endsWith(".test.ts");
    return breaches(file, "imports", localTargets(file).filter(isForeign));
  });
}

export function looseSharedFiles(sources) {
  return [...sources.keys()].filter((path) => /^services\/shared\/[^/]+$/.test(path));
}

export function linuxDetails(sources) {
  const detail = /(?<![\w.])\/(proc|sys\/fs\/cgroup)\b|\bkoffi\b/;
  return filesOutside(sources, "services/shared/linux/").flatMap((file) => {
    const named = [...file.texts, ...modulesIn(file.imports)].filter((text) => detail.test(text));
    return breaches(file, "names", named);
  });
}

const acpMethods = [AGENT_METHODS, CLIENT_METHODS, PROTOCOL_METHODS].flatMap(Object.values);

/** The name of an extension starts with an underscore. */
function namesAcpMethod(text) {
  return /^_\w+\/\w/.test(text) || acpMethods.some((method) => method.includes("/") && text.includes(method));
}

export function acpMethodNames(sources) {
  return filesIn(sources, "host/")
    .filter(({ path }) => !isIn(path, "host/acp/"))
    .flatMap((file) => {
      // "authenticate" and "logout" are plain words too, so they count only where a method's name would stand.
      const words = file.methodLikeTexts.filter((text) => acpMethods.includes(text));
      return breaches(file, "names", [...file.texts.filter(namesAcpMethod), ...words]);
    });
}

/** As in "pid", "decline", "kilobyte" and "Android". These count only as a whole word. */
const foundInPlainWords = ["pi", "cline", "kilo", "droid"];

function wordsOf(text) {
  return text
    .split(/[^a-z]+/i)
    .flatMap((part) => part.split(/(?<=[a-z])(?=[A-Z])/))
    .map((word) => word.toLowerCase());
}

export function agentNames(sources) {
  const agents = builtInProfiles.map(({ name }) => name);
  // "demo" is also a plain word and the name of a program, so it counts only as a whole string.
  const vendors = agents.filter((name) => name !== "demo");
  const namesVendor = (text) =>
    vendors.some((name) =>
      foundInPlainWords.includes(name) ? wordsOf(text).includes(name) : text.toLowerCase().includes(name),
    );
  return filesOutside(sources, "services/shared/agents/").flatMap((file) => {
    const named = [
      ...file.texts.filter((text) => agents.includes(text)),
      ...[...file.texts, ...file.names].filter(namesVendor),
      ...localTargets(file).filter((target) => agents.some((name) => target.includes(`/agents/${name}/`))),
    ];
    const isOwnProfile = (name) => isIn(file.path, "services/demo/") && name.includes("/agents/demo/");
    return breaches(
      file,
      "names",
      named.filter((name) => !isOwnProfile(name)),
    );
  });
}

const pureBuiltins = ["assert", "buffer", "crypto", "path", "string_decoder", "url", "util"];
const impurePackages = ["koffi", "libsql", "pino", "socks", "@connectrpc/connect-node", "@nats-io/"];
const timeGlobals = ["Date.now", "new Date()", "performance", "AbortSignal.timeout"];
const timerGlobals = ["setTimeout", "setInterval", "setImmediate"];
const impureGlobals = [...timeGlobals, ...timerGlobals, "process", "console", "fetch", "globalThis"];
const clockMethods = ["now", "monotonicMs"];

function isImpureModule(name) {
  return isBuiltin(name) ? !pureBuiltins.includes(name.replace("node:", "")) : isIn(name, impurePackages);
}

/** What the files in `prefixes` use, themselves or through the imports that `follows` accepts. */
function usesBelow(sources, prefixes, follows, usesOf) {
  const found = new Map();
  for (const start of filesIn(sources, prefixes)) {
    for (const [file, chain] of reachedFrom(sources, start, follows)) {
      if (file !== start && isIn(file.path, prefixes)) continue;
      const known = found.get(file);
      if (known === undefined || chain.length < known.length) found.set(file, chain);
    }
  }
  return [...found].flatMap(([file, chain]) => breaches({ path: chain.join(" > ") }, "uses", usesOf(file)));
}

export function impurities(sources) {
  const isLoaded = ({ typeOnly }) => !typeOnly;
  return usesBelow(sources, pureCode, isLoaded, (file) => [
    ...modulesIn(file.imports.filter(isLoaded)).filter(isImpureModule),
    ...impureGlobals.filter((name) => file.globals.has(name)),
    ...(isIn(file.path, stateMachines) ? clockMethods.filter((name) => file.methods.has(name)) : []),
    ...["timestampNow"].filter((name) => file.names.has(name)),
  ]);
}

export function nodeInBrowserCode(sources) {
  return usesBelow(sources, browserCode, undefined, (file) => [
    ...modulesIn(file.imports).filter((name) => isBuiltin(name) || isIn(name, impurePackages)),
    ...["Buffer", "process", "setImmediate", "NodeJS"].filter((name) => file.globals.has(name)),
  ]);
}

export function upwardImports(sources) {
  return Object.entries(serviceLayers).flatMap(([layer, below]) =>
    filesIn(sources, layer).flatMap((file) => {
      const isUpward = (target) => isIn(target, "services/control/") && !isIn(target, [layer, ...below]);
      return breaches(file, "imports", localTargets(file).filter(isUpward));
    }),
  );
}
