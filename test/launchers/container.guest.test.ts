import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { filesWith, processesWith } from "../agents/scenarios/search.js";
import { scratchNode } from "../support/node.js";
import { kill, repository, until } from "../support/processes.js";
import { checkOneEnd, checkOrdered } from "../support/promises.js";
import { stageRealAgent } from "../support/real-agent.js";
import { scriptedAgent } from "../support/scripted-agent.js";
import { image, lacksPodman, scratchPodman } from "./podman.js";
import { socketFoldersOf } from "./rig.js";
import { plantAndLand, prepareRepository, runsScripts, said, workAndLand } from "./work.js";

describe.skipIf(lacksPodman())("with podman", () => {
  let podman: ReturnType<typeof scratchPodman>;
  let tearDown = () => {};
  beforeAll(() => {
    podman = scratchPodman({
      onEnd: (step) => {
        tearDown = step;
      },
    });
  });
  afterAll(() => tearDown());

  /** Its state folder has a name that an engine's flags must quote. */
  async function containerNode() {
    const node = scratchNode({ homeName: 'odd, "state": 1' });
    const tools = join(node.root, "tools");
    mkdirSync(tools);
    copyFileSync(`${repository}test/support/scripted-agent.mjs`, join(tools, "agent.mjs"));
    const script = scriptedAgent(join(tools, "script.mjs"), runsScripts).argv[2];
    const config = podman.config({ args: [`--volume=${tools}:${tools}`] });
    writeFileSync(join(node.home, "config.toml"), config);
    prepareRepository(node);
    await node.start();
    return { node, agent: { argv: ["node", join(tools, "agent.mjs"), script] } };
  }

  test("work in a container is set up, committed, checked, resumed and landed, and nothing planted runs", async () => {
    const { node, agent } = await containerNode();
    await workAndLand(node, agent, { container: image });
    await plantAndLand(node, agent, { container: image });
    expect(podman.containers()).toEqual([]);
  });

  test("a container has its image's variables and the run's folder, and cannot move the host's socket", async () => {
    const { node, agent } = await containerNode();
    const cannot = (what, command) => `{ ${command}; } 2>/dev/null && echo can ${what}`;
    const prompt = [
      'echo $TOOLCHAIN; touch made "$HOME/cache"',
      cannot("see the sessions", `ls '${node.home}/sessions'`),
      cannot("see the socket of operators", `ls '${node.operatorSocket}'`),
      cannot("remove the socket", "rm /.jaah/socket/runtime.sock"),
      ...["/.jaah", "/.jaah/socket", "/.jaah/dist"].map((path) =>
        cannot(`move ${path}`, `mv ${path} ${path}.old`),
      ),
      cannot("change the runtime", "touch /.jaah/dist/planted"),
      cannot("read the host", "cat /proc/1/environ"),
    ].join("\n");

    const ended = await node.ended(await node.launch(agent, { container: image, prompt }));

    expect(said(ended)).toBe("from-the-image");
    expect(statSync(join(node.work, "made")).uid).toBe(process.getuid());
  });

  test("the demo agent needs nothing of an image", async () => {
    const { node } = await containerNode();
    expect(await node.jaah(["run", "Show me", "--agent", "demo", "--container", image])).toMatchObject({
      code: 0,
    });
  });

  test.each([
    [
      "a missing image",
      "localhost/absent",
      /the container of localhost\/absent exited with code 125 .*image not known/,
    ],
    [
      "an image without the agent",
      image,
      /the command "gemini" was not found in the image localhost\/jaah-test; install it there/,
    ],
  ])("%s gives an error that says so, and leaves nothing", async (_, container, message) => {
    const { node } = await containerNode();

    const { code, stderr, stdout } = await node.jaah([
      "run",
      "Go",
      "--agent",
      "gemini",
      "--container",
      container,
      "--session",
      "s",
    ]);

    expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(message)]);
    expect((await node.ended("s")).end.cause).toBe("launch_error");
    expect([podman.containers(), socketFoldersOf(node)]).toEqual([[], []]);
  });
});

test.skipIf(lacksPodman())(
  "the real Gemini CLI signs in and works in a container, is steered across a kill of the service, and leaves no container",
  async () => {
    const stage = await stageRealAgent("gemini", { inContainers: true });
    const { node, model, podman } = stage;
    const key = await stage.addAccount("work");
    // It stores no frame, as `authenticate` has the key.
    const overhear =
      'while IFS= read -r line; do case $line in *\\"authenticate\\"*) touch "$HOME/signed-in";; esac; printf "%s\\n" "$line"; done | "$@"';
    const flags = ["--account", "work", "--container", image, "--keep-open", "--detach"];
    const turnsOf = () => stage.finished("s", "turn_end").length;
    model.script({ act: { run: "echo $((6 * 7)) > answer" } }, { say: "Written." });
    await stage.jaah([
      "run",
      "Write it",
      ...stage.flags("s"),
      ...flags,
      "--",
      "sh",
      "-c",
      overhear,
      "sh",
      ...stage.profile.command,
    ]);
    await stage.event("s", "turn_end");

    expect(readFileSync(join(stage.worktree, "answer"), "utf8")).toBe("42\n");
    expect(statSync(join(node.home, "work/s/guest/user/signed-in")).isFile()).toBe(true);
    expect([...processesWith(stage, key), ...filesWith(stage, key)]).toEqual([]);
    expect(podman.inspect()).not.toContain(key);

    model.script({ act: { run: "echo steered >> answer" } }, { say: "Steered." });
    await node.stop("SIGKILL");
    await stage.jaah(["steer", "s", "Add a line"]);
    await until(() => turnsOf() === 2);
    expect(readFileSync(join(stage.worktree, "answer"), "utf8")).toBe("42\nsteered\n");
    expect(podman.containers()).toHaveLength(1);
    await stage.jaah(["close", "s"]);
    expect((await node.ended("s")).end.cause).toBe("closed");
    expect(podman.containers()).toEqual([]);

    model.script({ say: "Back." });
    await stage.jaah(["resume", "s", "Again", "--detach"]);
    await until(() => turnsOf() === 3, "the third turn", 120_000);
    kill((await node.session("s")).host_pid);
    const { end, events } = await node.ended("s");
    expect(end).toMatchObject({
      cause: "host_lost",
      message: expect.stringContaining("was ended by SIGKILL"),
    });
    expect(podman.containers()).toEqual([]);
    checkOrdered(events);
    checkOneEnd(events);
    expect(new Set(model.calls.map((call) => call.key))).toEqual(new Set([key]));
  },
);
