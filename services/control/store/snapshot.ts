import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Map as ImmutableMap } from "immutable";
import { UsageSliceSchema } from "../../../gen/jaah/store/v1/records_pb.js";
import { fromPlain } from "../../shared/base/plain/read.js";
import { toPlain } from "../../shared/base/plain/write.js";
import { type Disk, realDisk, replaceFile, withFile } from "../../shared/state/disk.js";
import type { State } from "../session/state.js";
import { readBytes } from "./line-file.js";
import { eventsFile, recordsFile } from "./session-folders.js";

// snapshot.json is a cache of a session's state, so that opening the session costs only the logs' tails. It is
// never synced. Its first line is a header with the checksums, and its second the state.

export const snapshotFile = "snapshot.json";

/** Raise it whenever `State` or `apply` changes, so that older snapshots are not used. A test sees to that. */
export const layout = 8;

/** How much of each log's end ties a snapshot to it. */
const anchorBytes = 512;

interface Header {
  layout: number;
  stateSha256: string;
  logsSha256: string;
}

export interface Snapshot {
  state: State;
  /** The logs still have the lines that it ends with. */
  fitsLogs: boolean;
}

/** Returns how many bytes it took. */
export async function writeSnapshot(disk: Disk, folder: string, state: State): Promise<number> {
  const body = encodeState(state);
  const header: Header = { layout, stateSha256: sha256(body), logsSha256: await anchorOf(folder, state) };
  await replaceFile(disk, join(folder, snapshotFile), `${JSON.stringify(header)}\n${body}\n`, {
    synced: false,
  });
  return body.length;
}

/** Undefined if it is missing, damaged, of another layout or of another session. */
export async function readSnapshot(folder: string, sessionId: string): Promise<Snapshot | undefined> {
  try {
    const [head = "", body = ""] = (await readFile(join(folder, snapshotFile), "utf8")).split("\n");
    const header = JSON.parse(head) as Header;
    if (header.layout !== layout || header.stateSha256 !== sha256(body)) return undefined;
    const state = decodeState(body);
    if (state.sessionId !== sessionId) return undefined;
    return { state, fitsLogs: header.logsSha256 === (await anchorOf(folder, state)) };
  } catch {
    // Whatever is wrong, the logs have the answer.
    return undefined;
  }
}

export function encodeState(state: State): string {
  return JSON.stringify({
    ...state,
    resumes: [...state.resumes],
    finishedIntents: [...state.finishedIntents],
    resolvedRequests: [...state.resolvedRequests],
    usage: state.usage.map((slice) => toPlain(UsageSliceSchema, slice)),
  });
}

export function decodeState(json: string): State {
  const plain = JSON.parse(json);
  return {
    ...plain,
    resumes: ImmutableMap(plain.resumes),
    finishedIntents: ImmutableMap(plain.finishedIntents),
    resolvedRequests: ImmutableMap(plain.resolvedRequests),
    usage: plain.usage.map((slice: unknown) => fromPlain(UsageSliceSchema, slice)),
  };
}

async function anchorOf(folder: string, { recordsBytes, eventsBytes }: State): Promise<string> {
  const ends = await Promise.all([
    bytesBefore(join(folder, recordsFile), recordsBytes),
    bytesBefore(join(folder, eventsFile), eventsBytes),
  ]);
  return sha256(Buffer.concat(ends));
}

function bytesBefore(path: string, end: number): Promise<Buffer> {
  return withFile(realDisk, path, "r", (file) => readBytes(file, Math.max(0, end - anchorBytes), end));
}

function sha256(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}
