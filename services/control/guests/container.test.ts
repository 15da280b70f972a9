import { expect, test } from "vitest";
import { containerCommands } from "./container.js";

const place = {
  sessionId: "s",
  attempt: 1,
  id: "01",
  socket: "/state/guests/01/runtime.sock",
  worktree: "/project",
  workDir: "/state/work/s/guest",
  mounts: [
    { source: "/project", path: "/project", isWritable: true },
    { source: '/a,"b"', path: '/a,"b"', isWritable: false },
  ],
};

const commandsOf = (engine, uid = 1000, args = []) =>
  containerCommands({ engine, image: "debian", args, user: { uid, identity: { gid: 50 } } }, place);

test.each([
  [["docker"], 1000, ["--user=1000:50"]],
  [["/usr/bin/podman"], 1000, ["--userns=keep-id", "--user=1000:50"]],
  [["env", "A=b", "podman"], 1000, ["--userns=keep-id", "--user=1000:50"]],
  [["podman"], 0, ["--user=0:50"]],
])("%j for uid %i runs the container as that user", (engine, uid, flags) => {
  expect(commandsOf(engine, uid).command.filter((word) => word.startsWith("--user"))).toEqual(flags);
});

test("a path is quoted only if it must be, and the user's flags come last", () => {
  const { command } = commandsOf(["docker"], 1000, ["--memory=1g"]);
  expect(command.slice(command.indexOf("debian") - 3, command.indexOf("debian"))).toEqual([
    "--mount=type=bind,source=/project,target=/project",
    '--mount=type=bind,"source=/a,""b""","target=/a,""b""",readonly',
    "--memory=1g",
  ]);
});

test("only podman is told to ignore a container that has gone", () => {
  expect(commandsOf(["docker"]).stop.join(" ")).toBe("docker rm --force --volumes jaah-s-01");
  expect(commandsOf(["podman"]).stop.join(" ")).toBe("podman rm --force --volumes --ignore jaah-s-01");
});
