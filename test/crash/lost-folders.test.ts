import { existsSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reasonFor, runningNode } from "../support/node.js";
import { isRunning, until } from "../support/processes.js";
import { checkNoSurvivors } from "../support/promises.js";
import { saysDone } from "../support/scripted-agent.js";

/** A run that has fallen silent, with a command that follows it. */
async function quietRun(node, id) {
  const agent = node.agent({ prompt: (a) => a.note(process.pid) ?? a.cancelled });
  const follower = node.spawn("jaah", [
    "run",
    "go",
    "--format",
    "json",
    "--session",
    id,
    "--",
    ...agent.argv,
  ]);
  await until(() => follower.output.stdout.includes("turn_start") && agent.notes().length > 0);
  return { follower, pids: [(await node.session(id)).host_pid, ...agent.notes()] };
}

test("a run whose folder is deleted is ended with that reason, and its slot and its id are free again", async () => {
  const node = await runningNode({ config: "max_runs = 1" });
  const { follower, pids } = await quietRun(node, "lost");
  const [lostInQueue, next] = [await node.launch(node.agent()), await node.launch(node.agent(saysDone))];

  for (const id of [lostInQueue, "lost"]) rmSync(node.pathOf(id, ""), { recursive: true });

  const why = (id) => `the run was ended, because ${node.pathOf(id, "")} has been deleted`;
  expect(await follower.done).toMatchObject({ code: 1, stderr: expect.stringContaining(why("lost")) });
  expect((await node.ended(next)).end.outcome).toBe("settled");
  checkNoSurvivors(pids);
  for (const id of [lostInQueue, "lost"])
    expect(await node.session(id)).toMatchObject({
      state: "ended",
      message: expect.stringContaining(why(id)),
    });
  expect(await reasonFor(node.steer("lost", "more"))).toBe("DATA_LOSS");
  expect((await node.client.getStatus({})).storageError).toBeUndefined();

  expect(await node.jaah(["rm", "--force", "lost"])).toMatchObject({ code: 0 });
  await node.launch(node.agent(saysDone), { session_id: "lost" });
  expect((await node.ended("lost")).end.outcome).toBe("settled");
});

test("deleted markers are made again at the next start of a run, and a run whose log is cut short is ended", async () => {
  const node = await runningNode();
  const { follower, pids } = await quietRun(node, "cut");
  rmSync(join(node.home, "active"), { recursive: true });

  await node.ended(await node.launch(node.agent(saysDone)));
  expect(readdirSync(join(node.home, "active"))).toContain("cut");

  const log = node.pathOf("cut", "records.jsonl");
  truncateSync(log, 10);
  const why = `the run was ended, because ${log} has been cut short`;
  expect(await follower.done).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  await until(() => !pids.some(isRunning));
});

test("a service whose state folder is deleted ends its runs, says why, and leaves a new service there alone", async () => {
  const node = await runningNode();
  const { follower, pids } = await quietRun(node, "lost");

  // It must know the folder for another, though it never saw it missing.
  node.service.child.kill("SIGSTOP");
  rmSync(node.home, { recursive: true });
  const successor = await node.start().finally(() => node.service.child.kill("SIGCONT"));

  const why = `the state folder ${node.home} has been deleted`;
  expect(await follower.done).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  expect(await node.service.done).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  checkNoSurvivors(pids);
  expect([isRunning(successor.pid), existsSync(node.operatorSocket)]).toEqual([true, true]);
});
