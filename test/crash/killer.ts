// How the crash test kills the service, and what each kill does to the disk.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { until } from "../support/processes.js";
import { dice, shuffled } from "./dice.js";
import { cutPower, syncAll } from "./losing-disk.mjs";
import { trapMoments } from "./traps.js";

/** On a busy machine a service may die each time before it has answered anyone, and callers wait only a minute. */
const starvedAfterMs = 20_000;

/** Writes that the service is killed in the middle of, each with its files and its number of steps. */
export const writes = {
  snapshot: { paths: "/snapshot\\.json\\.draft$", steps: 4 },
  ledger: { paths: "/ledger\\.jsonl$", steps: 4 },
  // A save writes the database and then its seal. These are the steps of two saves.
  index: { paths: "/index\\.seal$", steps: 6 },
};
const activities = ["batch", "question", "forward", "intent", "start"];
const moments = [...activities, ...Object.keys(writes), "traps", "any", "start-up"];

/** The migration changes the folder first, and then each session. */
const folderMigration = {
  paths: "/(migrating|active\\.draft|format\\.draft|records\\.jsonl\\.draft)",
  steps: 14,
};
const sessionMigration = { paths: "/(records\\.jsonl\\.draft|summary\\.json)$", steps: 6 };

/** The traps come one after the other, so that one chore can spring them all. Moments are taken from the end. */
const inOrderOfChore = (moment) => (moment === "traps" ? trapMoments.toReversed() : moment);

const hasLeft = ({ child }) => child.signalCode !== null || child.exitCode !== null;

const preload = (name) => `--import ${new URL(name, import.meta.url)}`;

/** Leaves the disk to the kernel, which keeps all that a killed process wrote. */
export const realDisk = () => ({ env: {}, afterKill() {} });

/** Two kills in three also lose what was not synced. The hosts live on, and so can tell what was acknowledged. */
export function powerCuts(node, tally) {
  const ledger = join(node.root, "synced");
  const roll = dice("power");
  // Hosts write `work`, and SQLite syncs the index by itself. The rest is no stored state.
  const except = [
    "work",
    "guests",
    "index",
    "jaahd.log",
    "spare-host.log",
    "jaahd.lock",
    "operator.sock",
    "runtime.sock",
  ];
  mkdirSync(ledger);
  syncAll(ledger, node.home, { except });
  tally.lostBytes = 0;
  return {
    env: { LOSING_DISK_LEDGER: ledger, NODE_OPTIONS: preload("losing-disk.mjs") },
    afterKill() {
      if (tally.kills % 3 === 1) return;
      const keepOf = (bytes) => (roll(2) * bytes * roll(100)) / 100;
      tally.lostBytes += cutPower(ledger, node.home, { except, keepNames: roll(2) === 0, keepOf });
    },
  };
}

/** `happenings` tells what the runs are doing. `tally` counts the kills, in all and by their moment. */
export function createKiller({ node, disk, traps, happenings, tally }) {
  const roll = dice("kills");
  const heardAtMs = new Map();
  for (const activity of ["start", "question", "intent"])
    happenings.on(activity, () => heardAtMs.set(activity, performance.now()));

  /** A flooding agent starts a burst when it sees a new pid. */
  function spawnService(env = disk.env) {
    const service = node.spawn("jaahd", [], { env });
    writeFileSync(join(node.work, "service.pid"), `${service.pid}`);
    return service;
  }

  async function startService() {
    const service = await node.start({ env: disk.env });
    writeFileSync(join(node.work, "service.pid"), `${service.pid}`);
    return service;
  }

  async function count(service, moment) {
    const { signal, stderr } = await service.done;
    expect(signal, stderr).toBe("SIGKILL");
    expect(stderr).not.toMatch(/"level":"(error|fatal)"/);
    disk.afterKill();
    tally[`at ${moment}`] = (tally[`at ${moment}`] ?? 0) + 1;
    tally.kills++;
  }

  /** Starts a service that dies at a step of a write, and waits for that. */
  async function dieAt(paths, step, failed) {
    const report = join(node.root, `kill-${tally.kills}`);
    const service = spawnService({
      ...disk.env,
      KILL_POINT: JSON.stringify({ paths, step, report }),
      NODE_OPTIONS: `${disk.env.NODE_OPTIONS ?? ""} ${preload("kill-point.mjs")}`,
    });
    await until(() => hasLeft(service) || failed?.aborted, `step ${step} of a write to ${paths}`, 120_000);
    if (hasLeft(service)) expect(existsSync(report), service.output.stderr).toBe(true);
    service.child.kill("SIGKILL");
    return service;
  }

  /** If some runs have long made no step, a service stays up until they do. That kill is not counted. */
  async function giveRespite(failed) {
    const isStarved = () => [...heardAtMs.values()].some((atMs) => performance.now() - atMs > starvedAfterMs);
    if (!isStarved()) return;
    const service = await startService();
    await until(() => !isStarved() || failed.aborted, "the runs to go on", 600_000);
    service.child.kill("SIGKILL");
    await service.done;
    tally.respites = (tally.respites ?? 0) + 1;
  }

  async function killDuring(activity, failed) {
    const service = await startService();
    // A round may end under fire, but most kills should fall on runs at work.
    await until(() => tally.kills < tally.lastKill + 3 || failed.aborted, "the next round", 600_000);
    await sleep(roll(400));
    const lagMs = roll(6);
    const [wait] = await Promise.allSettled([
      once(happenings, activity, { signal: AbortSignal.timeout(2000) }),
    ]);
    if (lagMs > 0) await sleep(lagMs);
    service.child.kill("SIGKILL");
    await count(service, wait.status === "fulfilled" ? activity : "any");
  }

  async function killInTrap(moment, failed) {
    const service = await startService();
    traps.arm(moment, service.pid);
    await until(() => hasLeft(service) || failed.aborted, `the trap of the ${moment}`, 300_000);
    service.child.kill("SIGKILL");
    await count(service, moment);
  }

  async function killAt(moment, failed) {
    if (trapMoments.includes(moment)) return killInTrap(moment, failed);
    if (activities.includes(moment)) return killDuring(moment, failed);
    if (moment in writes) {
      const { paths, steps } = writes[moment];
      return count(await dieAt(paths, 1 + roll(steps), failed), moment);
    }
    const service = moment === "any" ? await startService() : spawnService();
    await sleep(roll(800));
    service.child.kill("SIGKILL");
    return count(service, moment);
  }

  return {
    /** A third of the kills fall on the folder, a third on the next session, and a third on the one after it. */
    async killMigration(kills) {
      for (let index = 0; index < kills; index++) {
        const { paths, steps } = index < kills / 3 ? folderMigration : sessionMigration;
        const skipped = index >= (2 * kills) / 3 ? steps : 0;
        const service = await dieAt(paths, skipped + 1 + roll(steps));
        const isOld = readFileSync(join(node.home, "format"), "utf8") === "1\n";
        expect(isOld || existsSync(join(node.home, "migrating")), "the migration is unfinished").toBe(true);
        await count(service, "migration");
      }
    },

    /** Kills the service until the tally has `kills`, each time as a chosen kind of thing happens. Then starts it. */
    async keepKilling(kills, failed) {
      for (let due = []; tally.kills < kills && !failed.aborted; ) {
        if (due.length === 0) due = shuffled(moments, roll).flatMap(inOrderOfChore);
        await giveRespite(failed);
        await killAt(due.pop(), failed);
      }
      await node.start();
    },
  };
}
