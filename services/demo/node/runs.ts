import { execFile } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Supervision } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { demo } from "../../shared/agents/demo/profile.js";
import { installedFile } from "../../shared/base/installation.js";
import type { OperatorClient } from "../../shared/client/connection.js";
import type { DemoPlaces } from "../../shared/client/demo-places.js";
import { followSession } from "../../shared/client/follow.js";
import { landed } from "../scenes/ended.js";
import { spentAccount } from "../scenes/live.js";
import { scenes, sceneVariable } from "../scenes/scenes.js";

const usualAccount = "demo-team";

/** Launches a run for each scene. All start from the same commit. */
export async function startRuns(client: OperatorClient, { root, repository }: DemoPlaces): Promise<void> {
  const loginDirOf = (slug: string): string => join(root, "logins", slug);
  for (const slug of [usualAccount, spentAccount]) {
    const loginDir = loginDirOf(slug);
    await mkdir(loginDir, { recursive: true });
    await client.putAccount({ account: { slug, provider: demo.name, loginDir } });
  }
  // The scenes run `node`, and the user's own git config, with its hooks, must not apply to their commits.
  const callerEnv = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: root };
  for (const { id, prompt, area, launch } of scenes) {
    const [account = usualAccount] = launch?.accounts ?? [];
    const usual = {
      sessionId: id,
      prompt,
      provider: demo.name,
      worktree: repository,
      createWorktree: true,
      supervision: Supervision.TASK,
      accounts: [account],
      labels: { area },
      // An agent that has no variable of its own for a login must be given the folder by its launch.
      env: { [sceneVariable]: id, JAAH_DEMO_LOGIN: loginDirOf(account) },
    };
    await client.startSession({ launch: { ...usual, ...launch }, callerEnv });
  }
}

/** Lands one of them when it has ended, which is also what makes another conflict. */
export async function landOne(client: OperatorClient, { home, repository }: DemoPlaces): Promise<void> {
  for await (const _ of followSession(client, { sessionId: landed.id, verbatim: true }));
  await promisify(execFile)(process.execPath, [installedFile("jaah.js"), "land", landed.id, "--squash"], {
    cwd: repository,
    env: { PATH: process.env.PATH, JAAH_HOME: home },
  });
}
