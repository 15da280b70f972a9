// The part of the system that every sandbox can read.
import { readdirSync } from "node:fs";

export const systemFolders: readonly string[] = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/libx32",
];

/** Programs that are installed under /usr keep settings there, with the tokens of private registries. */
export const hiddenSystemFolders: readonly string[] = ["/usr/etc", "/usr/local/etc"];

/** Only these: other files of /etc hold passwords and tokens, and a run that root starts could read them all. */
const sharedSettings = [
  "ld.so.conf",
  "ld.so.conf.d",
  "nsswitch.conf",
  "protocols",
  "services",
  "os-release",
  "debian_version",
  "localtime",
  "timezone",
  "mime.types",
  "shells",
  "terminfo",
  "fonts",
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "ca-certificates",
  "crypto-policies",
  "pki/ca-trust",
  "pki/java",
  "pki/tls/certs",
  "pki/tls/cert.pem",
  "pki/tls/openssl.cnf",
  "maven/m2.conf",
  "maven/logging",
];

/** The packages of these languages link to their settings from /usr. */
const languageSettings = /^(java(-.*)?|python[\d.]*|perl|php|R|chromium(\.d)?)$/;

/** Enough for git and the shell's tools. Each mount adds to a sandbox's start. */
export const bareSystem: string[] = [...systemFolders, "/etc/alternatives", "/etc/ld.so.cache"];

/** For the programs of a run. Some may not be there. */
export function wholeSystem(): string[] {
  const settings = [...sharedSettings, ...readdirSync("/etc").filter((name) => languageSettings.test(name))];
  return [...bareSystem, ...settings.map((name) => `/etc/${name}`), "/sys/devices/system/cpu"];
}
