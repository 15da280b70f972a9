import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { DemoStage } from "../stage/stage.js";

/** One run of `jaah web --demo`: how it is launched, and what its agent does in its first turn. */
export interface Scene {
  /** Also the session's. */
  id: string;
  prompt: string;
  /** The value of its label `area`. */
  area: string;
  model: "demo-large" | "demo-small";
  /** Laid over a task in a worktree. */
  launch?: Exclude<MessageInitShape<typeof LaunchSchema>, { $typeName: string }>;
  play(stage: DemoStage): Promise<void>;
}

export const runTests = "node test.mjs";

export function write(stage: DemoStage, file: string, text: string): Promise<void> {
  return stage.edit(resolve(file), text);
}

/** One edit, which replaces each key by its value. */
export async function replace(
  stage: DemoStage,
  file: string,
  changes: Record<string, string>,
): Promise<void> {
  let text = await readFile(file, "utf8");
  for (const [before, after] of Object.entries(changes)) text = text.replace(before, () => after);
  await write(stage, file, text);
}

export function logChange(stage: DemoStage, entry: string): Promise<void> {
  return replace(stage, "CHANGELOG.md", { "## Unreleased\n": `## Unreleased\n\n- ${entry}\n` });
}
