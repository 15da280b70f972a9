import { expect } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { image } from "../../launchers/podman.js";
import { scriptCompletion } from "./sandboxed.js";
import type { Scenario } from "./scenario.js";

const id = "contained";

export const contained: Scenario = {
  title: "commits in a container and completes its task, with its key from the host in there",
  authKind: AuthKind.API_KEY,
  inContainers: true,
  proves: ["container"],
  async run(stage) {
    const { model, kit, podman } = stage;
    const key = await stage.addAccount("work");
    model.script({ act: { run: "ls /.jaah > seen && git add seen && git commit -qm 'Add what is seen'" } });
    scriptCompletion(stage, "Added it.");

    await stage.jaah([
      ...["run", "Look around", ...stage.flags(id)],
      ...["--account", "work", "--container", image, "--worktree", "--task", "t"],
    ]);

    expect(stage.git("show", `jaah/${id}:seen`)).toContain("socket");
    expect(stage.finished(id, "session_start")).toMatchObject([{ data: { key_in_env: false } }]);
    const ending = { outcome: "settled", ...(kit.tools.control && { cause: "task_complete" }) };
    expect(stage.finished(id, "session_end")).toMatchObject([{ data: ending }]);
    expect(stage.finished(id, "error")).toEqual([]);
    expect(new Set(model.calls.map((call) => call.key))).toEqual(new Set([key]));
    expect(podman.containers()).toEqual([]);
    return { container: "yes" };
  },
};
