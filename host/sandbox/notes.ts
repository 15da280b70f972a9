// What the start of a run says of its sandbox: what a user has opened or left out, perhaps without knowing.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { Mount } from "../../services/shared/linux/bubblewrap.js";
import { foldersOnPath } from "../../services/shared/linux/find-program.js";
import { isInsideAny, realOf } from "../../services/shared/linux/real-paths.js";

export function writablePathNotes(searchPath: string | undefined, writable: string[]): string[] {
  const folder = foldersOnPath(searchPath).find((path) => isInsideAny(realOf(path), writable));
  if (folder === undefined) return [];
  return [
    `the agent can write ${folder}, which is on your PATH, so your next command may be its own; --worktree avoids that`,
  ];
}

export function mcpServerNotes({ mcpServers }: Launch, mounts: Mount[]): string[] {
  const shown = mounts.flatMap((mount) =>
    (mount.is === "read" || mount.is === "write") && !mount.source ? mount.path : [],
  );
  const isAbsent = (word: string): boolean =>
    isAbsolute(word) && existsSync(word) && !isInsideAny(realOf(word), shown);
  const notes = mcpServers.flatMap(({ name, args }) => {
    const path = args.find(isAbsent);
    return path
      ? `the MCP server ${name} names ${path}, which is not in the sandbox; add it with --allow-read`
      : [];
  });
  const variables = new Set(mcpServers.flatMap((server) => server.variables));
  if (variables.size > 0)
    notes.push(`the agent can read what its MCP servers take of yours: ${[...variables].join(", ")}`);
  return notes;
}
