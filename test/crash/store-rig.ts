// The service's own store in the test's process, for checks that recover thousands of times.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { EventsAppendRequestSchema } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { CreatedSchema } from "../../gen/jaah/store/v1/records_pb.js";
import { createSessionFolders } from "../../services/control/store/session-folders.js";
import { openSessions } from "../../services/control/store/sessions.js";
import { watchLines } from "../../services/control/store/watch-events.js";
import { createFakeClock } from "../support/fake-clock.js";

/** An empty state folder that goes when the test ends. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), "jaah-store-"));
  for (const name of ["sessions", "active"]) fs.mkdirSync(join(folder, name));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, maxRetries: 3 }));
  return folder;
}

/** Where no power is cut, a sync only takes time. */
export const hastyDisk = {
  ...fs.promises,
  open: async (...args) => Object.assign(await fs.promises.open(...args), { sync() {}, datasync() {} }),
};

/** Recovers a folder as a starting service does. */
export async function openStore(folder, disk = hastyDisk, archive = async () => {}) {
  const folders = createSessionFolders(disk, folder);
  const clock = createFakeClock();
  const sessions = await openSessions({ folders, clock, archive, log: pino({ enabled: false }) });
  return { folders, clock, sessions };
}

/**
 * A recovered store. The verbs work on the session `s`, and time stands still.
 * Each resolves when the snapshot and the archiving that it causes are done too.
 */
export async function openRig(folder, disk = hastyDisk, archive = async () => {}) {
  const { folders, clock, sessions } = await openStore(folder, disk, archive);
  const settle = () => (sessions.has("s") && !sessions.damaged.has("s") ? sessions.open("s") : undefined);
  async function execute(command) {
    const state = await sessions.execute("s", command);
    await sessions.change("s", () => {});
    await settle();
    return state;
  }
  await settle();
  return {
    sessions,
    clock,
    execute,
    state: async () => (await sessions.read("s")).state,
    pathOf: (name = "events.jsonl") => folders.pathOf("s", name),
    add: (id = "s") =>
      sessions.add(id, async () => ({ created: create(CreatedSchema, { launch: { sessionId: id } }) })),
    begin: () => execute({ is: "beginAttempt", start: {} }),
    async end() {
      const command = { is: "endAttempt", accounts: new Map(), nowMs: clock.now() };
      while (!(await execute(command)).attempt.end);
    },
    /** EventsAppend, with an event for each text. */
    async append(batchId, texts) {
      const events = texts.map((text) => ({ data: { case: "reasoning", value: { text } } }));
      const batch = create(EventsAppendRequestSchema, { batchId: BigInt(batchId), events });
      const { firstSeq, lastSeq } = (await execute({ is: "appendBatch", batch })).attempt.batch;
      return { firstSeq, lastSeq };
    },
    /** WatchEvents to the present end: the events that it gave, and the error that stopped it, if any. */
    async read(afterSeq = 0) {
      const events = [];
      const request = { sessionId: "s", afterSeq: BigInt(afterSeq), follow: false };
      try {
        for await (const { lines } of watchLines(sessions, request, new AbortController().signal))
          events.push(...lines.map((line) => JSON.parse(line)));
        return { events };
      } catch (error) {
        return { events, error };
      }
    },
  };
}

/** A new session in its first attempt. */
export async function begunRig(folder = scratchFolder()) {
  const rig = await openRig(folder);
  await rig.add();
  await rig.begin();
  return { ...rig, folder };
}
