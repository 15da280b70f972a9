// The headers for a collector. They hold its key, so no error or log line quotes one.
import { limits } from "../../shared/base/limits.js";
import { mask } from "../../shared/base/redaction.js";
import { readTextFile } from "../../shared/base/text-file.js";

type Variables = Record<string, string | undefined>;

const headerVariables = ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"];

/** A shorter word of a value, such as `Bearer`, is no key. */
const leastSecretLength = 7;

export async function readHeaders(path: string | undefined): Promise<Record<string, string>> {
  if (path === undefined) return {};
  const lines = (await readTextFile(path, limits.summaryBytes)).split("\n").map((line) => line.trim());
  const headers: Record<string, string> = {};
  for (const [index, line] of lines.entries()) {
    if (line === "" || line.startsWith("#")) continue;
    const [, name, value] = /^([\w.-]+)\s*:\s*([ -~]+)$/.exec(line) ?? [];
    // The line may hold a secret, so the error does not quote it.
    if (!name || !value) throw new Error(`${path}:${index + 1}: expected a header, as in "Name: value"`);
    headers[name] = value;
  }
  return headers;
}

/** Undefined if the exporter would drop a part of the variable in silence, or Node would refuse it. */
function valuesIn(text = ""): string[] | undefined {
  const values: string[] = [];
  for (const pair of text.split(",").filter((each) => each.trim() !== "")) {
    const [, encoded] = /^\s*[\w!#$&'*+.^`|~-]+\s*=([^;]+)$/.exec(pair) ?? [];
    try {
      const value = decodeURIComponent(encoded?.trim() ?? "");
      if (!/^[\t -~\x80-\xff]+$/.test(value)) return undefined;
      values.push(value);
    } catch {
      return undefined;
    }
  }
  return values;
}

export function malformedHeaderVariables(env: Variables): string[] {
  return headerVariables.filter((name) => valuesIn(env[name]) === undefined);
}

export function headerValuesIn(env: Variables): string[] {
  return headerVariables.flatMap((name) => valuesIn(env[name]) ?? []);
}

export function withoutValues(text: string, values: string[]): string {
  const words = values.flatMap((value) => value.split(" "));
  const secrets = words.filter((word) => word.length >= leastSecretLength);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, mask), text);
}
