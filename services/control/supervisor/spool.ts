import { constants } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import type { Logger } from "pino";
import { EventsAppendRequestSchema } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Spool } from "../../../gen/jaah/store/v1/records_pb.js";
import { errnoOf, messageOf, reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { guestFolderOf } from "../../shared/launch/guest.js";
import { realDisk, withFile } from "../../shared/state/disk.js";
import { spoolName } from "../../shared/state/paths.js";
import { unsealSpool } from "../../shared/state/spool.js";
import type { Prices } from "../prices/prices.js";
import { workDirOf } from "../run-user/run-user.js";
import type { Attempt } from "../session/state.js";
import type { OpenSession } from "../store/open-session.js";
import type { Sessions } from "../store/sessions.js";

export interface SpoolOptions {
  sessions: Sessions;
  prices: Prices;
  log: Logger;
}

/**
 * Takes in what a host left when it finished and found no service. Doing it twice stores nothing twice.
 * It says what was wrong, if there is a spool that cannot be taken in.
 */
export async function takeSpool(
  { sessions, prices, log }: SpoolOptions,
  sessionId: string,
  { start }: Attempt,
): Promise<string | undefined> {
  const workDir = workDirOf(sessions.folders.stateDir, sessionId);
  const path = join(start.guest ? guestFolderOf(workDir) : workDir, spoolName(start.number));
  const file = await readSpool(path);
  if (file === undefined) return undefined;
  const spool = unsealSpool(file, Buffer.from(start.spoolKey, "hex"));
  if (spool === undefined) {
    log.warn({ session_id: sessionId }, "ignored a spool that the host did not write");
    return undefined;
  }
  try {
    await sessions.change(sessionId, (session) => storeSpool(session, spool, prices));
  } catch (error) {
    // A refusal would come again for ever. The attempt ends as lost, and the file stays for a person.
    if (reasonOf(error) === undefined) throw error;
    log.error({ session_id: sessionId, cause: messageOf(error) }, "a spool does not fit its log");
    return `the host's last events could not be stored (${messageOf(error)}); they are in ${path}`;
  }
  await rm(path, { force: true });
  return undefined;
}

async function storeSpool(session: OpenSession, { batches, report }: Spool, prices: Prices): Promise<void> {
  for (const bytes of batches) {
    const { batchId, events } = fromBinary(EventsAppendRequestSchema, bytes);
    const isStored = batchId < (session.state.attempt?.batch?.id ?? 0);
    if (isStored) continue;
    const batch = { batchId, events: prices.priced(session.state, events) };
    await session.execute({ is: "appendBatch", batch });
  }
  if (report) await session.execute({ is: "reportExit", report });
}

/** The agent can write to this folder, so the name may be a link, a pipe or a huge file. */
function readSpool(path: string): Promise<Buffer | undefined> {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return withFile(realDisk, path, flags, async (file) => {
    const found = await file.stat();
    return found.isFile() && found.size <= 2 * limits.hostRequestBytes ? file.readFile() : undefined;
  }).catch((error: unknown) => {
    if (["ENOENT", "ELOOP", "ENXIO", "EACCES", "ENOTDIR"].includes(errnoOf(error) ?? "")) return undefined;
    throw error;
  });
}
