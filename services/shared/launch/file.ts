import { dirname, resolve } from "node:path";
import { type Launch, LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { messageOf, refusal } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { fromPlain } from "../base/plain/read.js";
import { valueFromJson } from "../base/plain/values.js";
import { readTextFile } from "../base/text-file.js";

/** Reads a launch.json strictly and makes its paths absolute. The service checks what the values mean. */
export async function readLaunchFile(path: string): Promise<Launch> {
  const text = await readTextFile(path, limits.launchFileBytes).catch((error: unknown) => {
    throw refusal("LAUNCH_INVALID", messageOf(error));
  });
  try {
    return anchorPaths(fromPlain(LaunchSchema, parseJson(text), { strict: true }), dirname(path));
  } catch (error) {
    throw refusal("LAUNCH_INVALID", `${path}: ${messageOf(error)}`);
  }
}

/** `JSON.parse`, less the excerpt that its errors quote, which could hold a secret. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".*$/s, "")}`);
  }
}

/** Empty unless `result_schema` names a file. */
export function schemaPathOf({ resultSchema }: Launch): string {
  return resultSchema?.kind.case === "stringValue" ? resultSchema.kind.value : "";
}

/** Resolves a launch's relative paths against a folder. A command without a slash is left to PATH. */
export function anchorPaths(launch: Launch, folder: string): Launch {
  const anchor = (path: string): string => (path === "" ? "" : resolve(folder, path));
  const schemaPath = schemaPathOf(launch);
  return {
    ...launch,
    worktree: anchor(launch.worktree),
    additionalDirs: launch.additionalDirs.map(anchor),
    allowRead: launch.allowRead.map(anchor),
    allowWrite: launch.allowWrite.map(anchor),
    charterPath: anchor(launch.charterPath),
    promptPath: anchor(launch.promptPath),
    recordPath: anchor(launch.recordPath),
    attach: launch.attach.map(anchor),
    resultSchema: schemaPath ? valueFromJson(anchor(schemaPath)) : launch.resultSchema,
    argv: launch.argv.map((word, index) => (index === 0 && word.includes("/") ? anchor(word) : word)),
  };
}
