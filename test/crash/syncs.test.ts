// The power is cut, on a copy, during every sync and after every step of one session's life.
import * as fs from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { IntentSchema, IntentType } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { SessionState } from "../../gen/jaah/runtime/v1/session_pb.js";
import { CreatedSchema, ResumedSchema } from "../../gen/jaah/store/v1/records_pb.js";
import { attemptCount } from "../../services/control/session/queries.js";
import { WriteFailure } from "../../services/control/store/line-file.js";
import { readEntry } from "../../services/control/store/session-entry.js";
import { checkDurable, checkOrdered } from "../support/promises.js";
import { losingDisk, restore, survivors } from "./losing-disk.mjs";
import { begunRig, openRig, openStore, scratchFolder } from "./store-rig.js";

const intent = create(IntentSchema, { id: "i1", type: IntentType.INTERRUPT });
const life = [
  (rig) => rig.add(),
  (rig) => rig.begin(),
  (rig) => rig.append(1, ["a", "b"]),
  (rig) => rig.execute({ is: "storeIntent", intent }),
  (rig) => rig.append(2, ["c"]),
  (rig) => rig.end(),
  (rig) => rig.execute({ is: "resume", asked: create(ResumedSchema), ticket: 2 }),
  (rig) => rig.begin(),
  (rig) => rig.append(1, ["d"]),
];

/** All that a caller can learn of the session. */
async function factsOf({ sessions, read }) {
  if (!sessions.has("s")) return [];
  const { state } = await sessions.read("s");
  const { events, error } = await read();
  expect(error).toBeUndefined();
  checkOrdered(events);
  const names = [
    "the session",
    ...Array.from({ length: attemptCount(state) }, (_, index) => `attempt ${index + 1}`),
    ...state.pendingIntents.map(({ id }) => id),
    ...state.finishedIntents.keys(),
    ...(state.lastResume ? ["the resume"] : []),
  ];
  return [...events, ...names.map((seq) => ({ seq }))];
}

/** What a power cut would leave of the sessions and of their markers. */
function imagesOf(ledger, folder, options) {
  return ["sessions", "active"].map((name) => ({
    name,
    image: survivors(ledger, join(folder, name), options),
  }));
}

/** Lives the life on a disk that `wrap` may spoil. Gives each moment's facts and what would have survived it. */
async function momentsOfLife(wrap = (disk) => disk) {
  const [folder, ledger] = [scratchFolder(), scratchFolder()];
  const moments = [];
  let told = [];
  async function look() {
    told = await factsOf(rig);
    cut();
  }
  function cut() {
    for (const keepNames of [false, true])
      moments.push({ told, images: imagesOf(ledger, folder, { keepNames }) });
  }
  const rig = await openRig(folder, wrap(losingDisk(ledger, look)));
  for (const step of life) {
    await step(rig);
    told = await factsOf(rig);
    cut();
  }
  return moments;
}

async function checkMoments(moments) {
  const copy = scratchFolder();
  for (const { told, images } of moments) {
    for (const { name, image } of images) restore(image, join(copy, name));
    // A session that has not ended and has no marker would be left with nobody to end it.
    const unmarked = !fs.existsSync(join(copy, "active/s"));
    const entry = told.length > 0 ? await readEntry(copy, "s") : undefined;
    const isForgotten = unmarked && entry?.session.state !== SessionState.ENDED;
    checkDurable({ told, stored: isForgotten ? [] : await factsOf(await openRig(copy)) });
  }
}

test("nothing is acknowledged or shown before a power cut could no longer take it back", async () => {
  const moments = await momentsOfLife();
  expect(moments.at(-1).told).toHaveLength(10);
  await checkMoments(moments);
});

test.each([/events\.jsonl$/, /records\.jsonl$/, /sessions$/, /sessions\/s$/, /active$/])(
  "that check fails a store that leaves out the syncs of %s",
  async (skipped) => {
    const careless = (disk) => ({
      ...disk,
      open: (path, ...rest) => (skipped.test(path) ? fs.promises : disk).open(path, ...rest),
    });
    await expect(checkMoments(await momentsOfLife(careless))).rejects.toThrow(/^durable: /);
  },
);

test("a batch that a killed service wrote and never synced is synced before the next one shows it", async () => {
  const [folder, ledger] = [scratchFolder(), scratchFolder()];
  const first = await openRig(folder, losingDisk(ledger));
  for (const step of life.slice(0, 2)) await step(first);
  await (await openRig(folder)).append(1, ["unsynced"]);
  const image = () => survivors(ledger, join(folder, "sessions"));
  expect(image().get("s/events.jsonl")).toHaveLength(0);

  const told = await factsOf(await openRig(folder, losingDisk(ledger)));
  expect(told[0].data.text).toBe("unsynced");
  await checkMoments([{ told, images: imagesOf(ledger, folder) }]);
});

test("a creation that was torn and then discarded stays gone, though only its marker's removal is synced later", async () => {
  const [folder, ledger] = [scratchFolder(), scratchFolder()];
  await (await openRig(folder, losingDisk(ledger))).add();
  fs.truncateSync(join(folder, "sessions/s/records.jsonl"), 20);

  const restarted = await openRig(folder, losingDisk(ledger));
  await restarted.sessions.folders.mark("other");

  expect([...survivors(ledger, join(folder, "sessions")).keys()]).toEqual([]);
});

test("an id whose folder has only a torn record, and no marker, can be started", async () => {
  const folder = scratchFolder();
  await (await openRig(folder)).add();
  fs.truncateSync(join(folder, "sessions/s/records.jsonl"), 20);
  fs.rmSync(join(folder, "active/s"));

  const { sessions } = await openStore(folder);
  const created = create(CreatedSchema, { launch: { sessionId: "s" } });

  expect(await sessions.add("s", async () => ({ created }))).toBe(true);
  expect((await sessions.read("s")).state.recordCount).toBe(1);
});

test("after a failed sync that could not even be undone, nothing is shown and the next write starts clean", async () => {
  const { folder } = await begunRig();
  let broken = false;
  const fail = () => Promise.reject(new Error("EIO"));
  const open = async (...args) =>
    Object.assign(await fs.promises.open(...args), broken && { datasync: fail, truncate: fail });
  const rig = await openRig(folder, { ...fs.promises, open });

  broken = true;
  await expect(rig.append(1, ["a long text", "that is refused"])).rejects.toThrow(WriteFailure);
  expect([await rig.read(), rig.sessions.health.storageError]).toEqual([{ events: [] }, expect.any(String)]);
  broken = false;
  await rig.append(1, ["short"]);
  expect(await (await openRig(folder)).read()).toEqual({ events: [expect.objectContaining({ seq: 1 })] });
});
