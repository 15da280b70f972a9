// The session rig, with the verbs of checks, saved results and release.
import { create } from "@bufbuild/protobuf";
import { Cause, WorktreeSchema } from "../../gen/jaah/runtime/v1/event_pb.js";
import { CheckReportSchema, Verdict } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { TaskState } from "../../gen/jaah/runtime/v1/session_pb.js";
import { settlementOf } from "../../services/control/session/settle.js";
import { play, runningSession } from "./session-rig.js";

const worktreeAt = (tree) => create(WorktreeSchema, { tree, result: `commit-${tree}` });

/** The session `s` after its first turn's start and the `steps`. It has a worktree if `create_worktree` says so. */
export async function workSession(launch, steps = [], options = {}) {
  const origin = { repository: "/r", path: "/w", branch: "jaah/s", base: "base" };
  const created = launch.create_worktree ? { worktree: origin } : {};
  const rig = await runningSession(launch, { created, ...options });
  const check = (failure, round = rig.state.checks.round) =>
    rig.execute({ is: "reportChecks", report: create(CheckReportSchema, { round, failure }) });
  Object.assign(rig, {
    pass: (round) => check(undefined, round),
    flunk: () => check('"npm test" exited with code 1'),
    save: (tree, unsavedChanges = rig.state.unsavedChanges) =>
      rig.execute({ is: "recordResult", worktree: worktreeAt(tree), unsavedChanges }),
    release: () => rig.execute({ is: "release", waitingSince: rig.state.waitingSince }),
    endAt: (tree) => rig.end({ worktree: worktreeAt(tree) }),
    hold: (id = "p") => rig.ask(id, { origin: "permission" }),
    approve: () => rig.answer(`s.gate.${rig.state.gates}`, { gate: ["approve"] }),
    taskState: () => TaskState[rig.state.task.state],
    /** Calls TurnSettle, and gives its answer in words. */
    async verdict(host = {}) {
      await rig.settle(host);
      const view = { cursor: BigInt(rig.state.intentCount), ...host };
      const { verdict, cause, round, idleTimer } = settlementOf(rig.state, view);
      return [Verdict[verdict], Cause[cause], round, idleTimer && "idle"].filter(Boolean).join(" ");
    },
  });
  return play(rig, steps);
}
