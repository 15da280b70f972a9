// JAAH_CRASH_KILLS and JAAH_CRASH_SEED choose the length and the schedule. The seed fixes the kinds of moment,
// the delays and the control plane's answers; what the processes have done by then is up to the machine.

import { EventEmitter } from "node:events";
import { watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { followSession } from "../../services/shared/client/follow.js";
import { addRelayLauncher, socketFoldersOf, stopsOf } from "../launchers/rig.js";
import { controlPlane } from "../support/control-plane.js";
import { scratchNode } from "../support/node.js";
import { checkDurable, checkOneEnd, checkOrdered, checkResumable } from "../support/promises.js";
import { lacksRelease } from "../upgrade/released.js";
import { chores } from "./chores.js";
import { dice, seed } from "./dice.js";
import { createKiller, powerCuts, realDisk, writes } from "./killer.js";
import { addHook } from "./notices.js";
import { leaveOldFolder } from "./old-folder.js";
import { checkTotals } from "./totals.js";
import { createTraps, trapMoments } from "./traps.js";
import { conversation, errands, flood, interview } from "./workload.js";

/** By default, three during the migration and then one at each other kind of moment. */
const kills = Number(process.env.JAAH_CRASH_KILLS ?? 18);
const migrationKills = lacksRelease() ? 0 : Math.max(3, Math.floor(kills / 15));

/** Runs are replaced this often, so that kills also fall on their ends. */
const killsPerRound = 20;

// The service is down for much of the time, so the two disks share the machine well.
test.concurrent.for([
  ["the real disk", realDisk],
  ["a disk that loses unsynced writes", powerCuts],
])(
  `no run, event, intent, answer, work or notice is lost or doubled by ${kills} kills of the service on %s`,
  { timeout: 360_000 + kills * 20_000 },
  async ([_, diskOf], { onTestFinished }) => {
    const tally = { kills: 0, lastKill: 0, sessions: 0, events: 0, intents: 0, answers: 0, notices: 0 };
    const happenings = new EventEmitter();
    const rollAnswer = dice("answers");
    const rollPause = dice("pauses");
    const troubles = [
      "drop",
      "store and drop",
      { status: 429, headers: { "retry-after": "1" } },
      { status: 503 },
    ];
    const plane = await controlPlane({
      onEnd: onTestFinished,
      answer() {
        happenings.emit("forward");
        return troubles[rollAnswer(24)];
      },
    });
    // Each kill may undo a step, so a busy machine needs long for a few of them.
    const node = scratchNode({ config: plane.config, waitMs: 240_000, onEnd: onTestFinished });
    const traps = createTraps(node);

    /** Follows a session from its start, across all the restarts. */
    async function follow(sessionId) {
      const watcher = watch(node.pathOf(sessionId), () => happenings.emit("batch"));
      const shown = [];
      try {
        for await (const { lines } of followSession(node.client, { sessionId, verbatim: true, onBreak() {} }))
          shown.push(...lines.map((line) => JSON.parse(line)));
        return shown;
      } finally {
        watcher.close();
      }
    }

    async function checkSession(id, shown) {
      const log = node.events(id);
      checkOrdered(log);
      checkOneEnd(log);
      if ((await node.session(id)).launcher) {
        const ends = log.filter(({ kind }) => kind === "session_end");
        expect(stopsOf(node)).toEqual(expect.arrayContaining(ends.map((_, index) => `${id}.${index + 1}`)));
      }
      checkDurable({ told: shown, stored: log });
      // The follower of a resumed session may have stopped at either end.
      expect(shown.at(-1).kind).toBe("session_end");
      checkResumable({ log: log.slice(0, shown.length), afterSeq: 0, read: shown });
      expect(await plane.caughtUp(node, id)).toEqual(log);
      tally.sessions++;
      tally.events += log.length;
    }

    async function round() {
      tally.lastKill = Math.min(kills, tally.kills + killsPerRound);
      const followers = new Map();
      const stage = {
        node,
        traps,
        over: () => tally.kills >= tally.lastKill,
        happens: (what) => happenings.emit(what),
        pause: () => sleep(rollPause(200)),
        async launch(agent, launch, request) {
          const id = await node.launch(agent, launch, request);
          followers.set(id, follow(id));
          // Its failure is thrown when the round is checked.
          followers.get(id).catch(() => {});
          return id;
        },
      };
      const inGuest = (agent, launch) => stage.launch(agent, { ...launch, launcher: "relay" });
      let errand = 0;
      const inTurns = (...args) => (errand++ % 2 === 0 ? inGuest : stage.launch)(...args);
      const runs = [
        ...[flood, conversation, interview, chores].map((run) => run(stage)),
        ...[flood, conversation, interview].map((run) => run({ ...stage, launch: inGuest })),
        errands({ ...stage, launch: inTurns }),
      ];
      for (const { intents = 0, answers = 0 } of await Promise.all(runs)) {
        tally.intents += intents;
        tally.answers += answers;
      }
      for (const [id, follower] of followers) {
        await checkSession(id, await follower);
        tally.notices += await checkNotices(id);
      }
    }

    // No kill lets the migration finish more than two sessions.
    const endOldRuns = migrationKills > 0 && (await leaveOldFolder(node, plane, 2 * migrationKills));
    // Only now, as the old release knows no hooks.
    const checkNotices = addHook(node, traps);
    addRelayLauncher(node);
    const killer = createKiller({ node, disk: diskOf(node, tally), traps, happenings, tally });
    await killer.killMigration(migrationKills);

    const failed = new AbortController();
    async function work() {
      do await round();
      while (tally.kills < kills);
    }
    // A failed round stops the killing first, which leaves a service to close the runs.
    await Promise.all([
      killer.keepKilling(kills, failed.signal),
      work().catch((error) => failed.abort(error)),
    ]);
    const refused = plane.requests.filter(({ reply }) => reply !== 200).length;
    console.log({ seed, ...tally, requests: plane.requests.length, refused, repeats: plane.repeats });
    failed.signal.throwIfAborted();
    expect(Math.min(tally.intents, tally.answers, refused)).toBeGreaterThan(0);
    for (const moment of [...Object.keys(writes), ...trapMoments])
      expect(tally[`at ${moment}`], moment).toBeGreaterThan(0);
    expect(tally["at migration"] ?? 0).toBe(migrationKills);
    for (const id of endOldRuns ? await endOldRuns() : []) await checkSession(id, await follow(id));
    await checkTotals(node);
    expect(socketFoldersOf(node)).toEqual([]);
  },
);
