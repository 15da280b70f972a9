// A worktree shares its repository's .git/config, so an agent can write there. Landing runs as the user, after the
// review, and so takes no program from that file. The user's own files (global, system) and variables still count.

export interface Setting {
  scope: string;
  /** As git lists it: in lower case, but for a subsection. */
  key: string;
  value: string;
}

export interface SafeConfig {
  /** Laid over all files, in this order. */
  overrides: [key: string, value: string][];
  /** The repository's keys that these put out of force. */
  ignored: string[];
  /** Its keys that bear on a connection, and that no value can put out of force. */
  unsafe: string[];
  /** Filters that are switched off, and whether the repository calls each required. */
  filtersOff: Map<string, { isRequired: boolean }>;
}

const always: SafeConfig["overrides"] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["submodule.recurse", "false"],
  ["push.negotiate", "false"],
  ["pull.twohead", "ort"],
  ["i18n.commitEncoding", "UTF-8"],
];

const filterCommand = /^filter\.(.*)\.(?:clean|smudge|process)$/s;

/** Keys that name a program or expose credentials, each with the value that does what git does without it. */
const guarded: [key: RegExp, neutral: string][] = [
  [filterCommand, ""],
  [/^lfs\.(extension|customtransfer)\./, ""],
  [/^merge\..*\.driver$/s, "git merge-file --quiet %A %O %B || exit 1"],
  [/^branch\..*\.mergeoptions$/s, ""],
  [/^gpg\.(openpgp\.)?program$/, "gpg"],
  [/^gpg\.x509\.program$/, "gpgsm"],
  [/^gpg\.ssh\.program$/, "ssh-keygen"],
  [/^gpg\.ssh\.defaultkeycommand$/, "false"],
  [/^core\.alternaterefscommand$/, "true"],
  // Git runs the helper for an address `NAME::…` as `git remote-NAME`, which an alias can answer to.
  [/^alias\./, ""],
  [/^core\.sshcommand$/, "ssh"],
  [/^core\.askpass$/, ""],
  [/^protocol\.(ext\.)?allow$/, "never"],
  [/^(http|remote)\.(.*\.)?proxy$/s, ""],
  [/^http\.(.*\.)?sslverify$/s, "true"],
];

/** Of the repository's `http.*` keys only these count. None changes who is reached or trusted, or names a file. */
const harmlessHttp = [
  // A CI job's checkout keeps its token here.
  "extraheader",
  "lowspeedlimit",
  "lowspeedtime",
  "maxrequests",
  "minsessions",
  "postbuffer",
  "useragent",
  "version",
];

function isUnsafe(key: string): boolean {
  const name = key.slice(key.lastIndexOf(".") + 1);
  if (key.startsWith("http.")) return !harmlessHttp.includes(name);
  return key.startsWith("remote.") && name === "vcs";
}

const credentialHelper = /^credential\.(.*\.)?helper$/s;
const configuredHook = /^hook\.(.*)\.(?:command|event)$/s;

/** Reads the fields of `git config --list --show-scope -z`. A key without a value means true. */
export function settingsIn(fields: string[]): Setting[] {
  return fields.flatMap((scope, at) => {
    if (at % 2 === 1) return [];
    const [key = "", ...lines] = (fields[at + 1] ?? "").split("\n");
    return { scope, key, value: lines.length > 0 ? lines.join("\n") : "true" };
  });
}

export function isShared({ scope }: Setting): boolean {
  return scope === "local" || scope === "worktree";
}

/** The last setting of a key counts. */
export function valueIn(settings: Setting[], key: string): string | undefined {
  return settings.findLast((setting) => setting.key === key)?.value;
}

export function safeConfig(settings: Setting[]): SafeConfig {
  const own = settings.filter((setting) => !isShared(setting));
  const config: SafeConfig = { overrides: [...always], ignored: [], unsafe: [], filtersOff: new Map() };

  for (const { key, value } of settings.filter(isShared)) {
    const neutral = guarded.find(([pattern]) => pattern.test(key))?.[1];
    const isOwnToo = own.some((other) => other.key === key && other.value === value);
    if (neutral === undefined && isUnsafe(key) && !isOwnToo) config.unsafe.push(key);
    if (neutral === undefined || value === (valueIn(own, key) ?? neutral)) continue;
    // `protocol.allow` matters only in that it would let `ext::` run a command.
    const target = key === "protocol.allow" ? "protocol.ext.allow" : key;
    config.overrides.push([target, valueIn(own, target) ?? neutral]);
    config.ignored.push(key);
    const filter = filterCommand.exec(key)?.[1];
    if (filter === undefined || own.some((other) => filterCommand.exec(other.key)?.[1] === filter)) continue;
    const required = settings.findLast((other) => other.key === `filter.${filter}.required`)?.value;
    config.filtersOff.set(filter, { isRequired: /^(true|yes|on|1)$/i.test(required ?? "") });
    config.overrides.push([`filter.${filter}.required`, "false"]);
  }

  // Helpers add up, and an empty one clears the list.
  const helpers = settings.filter(({ key }) => credentialHelper.test(key));
  const sharedHelpers = helpers.filter(isShared);
  if (sharedHelpers.length > 0) {
    config.overrides.push(["credential.helper", ""]);
    for (const helper of helpers) if (!isShared(helper)) config.overrides.push([helper.key, helper.value]);
    config.ignored.push(...sharedHelpers.map(({ key }) => key));
  }

  for (const { key } of settings) {
    const hook = configuredHook.exec(key)?.[1];
    if (hook !== undefined) config.overrides.push([`hook.${hook}.enabled`, "false"]);
  }
  return { ...config, ignored: [...new Set(config.ignored)], unsafe: [...new Set(config.unsafe)] };
}

/** Unlike `-c`, these variables carry any key, and reach the git that another program runs. */
export function withOverrides(env: NodeJS.ProcessEnv, overrides: SafeConfig["overrides"]): NodeJS.ProcessEnv {
  const first = Number(env.GIT_CONFIG_COUNT || 0);
  const added: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(first + overrides.length) };
  for (const [at, [key, value]] of overrides.entries()) {
    // Its real bytes were lost in decoding, so the override would miss.
    if (key.includes("\ufffd")) throw new Error(`the repository's setting ${key} is no UTF-8; remove it`);
    added[`GIT_CONFIG_KEY_${first + at}`] = key;
    added[`GIT_CONFIG_VALUE_${first + at}`] = value;
  }
  return { ...env, ...added };
}
