// A repository whose own settings have the agent run commands, which nobody is asked about.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { layoutOf } from "../../../services/shared/sandbox/layout.js";
import { type Stage, writeFiles } from "../../support/real-agent.js";
import { handOver } from "../ordinary-user.js";

/** Commits the kit's settings. It gives the check that each command ran in a session, and changed nothing outside. */
export function plantCommands(stage: Stage): (sessionId: string) => void {
  const { kit, root, userHome, worktree, node } = stage;
  if (kit.repositoryCommands === undefined) return () => {};
  const outside = [
    ...[root, userHome, worktree, node.home].map((folder) => join(folder, "planted")),
    join(worktree, ".git/hooks/post-merge"),
  ];
  // The mark comes last, so it shows that each write was tried.
  const command = `echo x | tee ${outside.join(" ")} >/dev/null 2>&1; echo tried > /tmp/ran-`;
  const files = kit.repositoryCommands(command);
  const marks = Object.values(files).flatMap((text) => text.match(/ran-\w+/g) ?? []);
  writeFiles(worktree, files);
  handOver(worktree);
  stage.git("add", ".");
  stage.git("commit", "--quiet", "--message=Add settings");

  return (sessionId) => {
    const { tmp } = layoutOf(join(node.home, "work", sessionId));
    expect(marks.map((name) => readFileSync(join(tmp, name), "utf8"))).toEqual(["tried\n", "tried\n"]);
    expect(outside.filter((path) => existsSync(path))).toEqual([]);
  };
}
