import { create } from "@bufbuild/protobuf";
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import type { StoredMsg } from "@nats-io/jetstream";
import {
  FleetCallSchema,
  type FleetNode,
  type FleetSession,
  FleetSessionSchema,
} from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { type Session, SessionSchema, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { isId } from "../../shared/base/ids.js";
import type { Board } from "../../shared/fleet/board.js";
import { labelText } from "../../shared/fleet/labels.js";
import { launchAddressOf, streams, subjectOf } from "../../shared/fleet/names.js";
import { skipUnreadable, unpackMessage } from "../../shared/fleet/parts.js";
import { firstAt } from "../../shared/fleet/stream-position.js";
import { titleOf } from "../../shared/listing/session-list.js";
import type { Nodes } from "./nodes.js";

/** The fleet as an operator reads it. */
export interface FleetView extends Board {
  roster: Nodes;
  /** Hears of a session whose node falls silent while its events are followed. */
  onUnreachable?(session: Session): void;
  /** Hears of a node that is up and long in replying, as when its disk is full. */
  onSlow?(node: string, problem?: string): void;
}

/** A launch in the work queue. */
export interface Waiting {
  session: Session;
  sequence: number;
  launch?: Launch;
}

/** Where a session stands: with an owner, in the queue, or refused or cancelled. */
export interface SessionLocation {
  session: Session;
  /** Empty if the bucket has none. */
  record: FleetSession;
  revision: number;
  waiting?: Waiting;
}

export async function findSession(fleet: FleetView, sessionId: string): Promise<SessionLocation | undefined> {
  if (!isId(sessionId)) return undefined;
  const read = async (): Promise<{ record: FleetSession; revision: number }> => {
    const { value = create(FleetSessionSchema), revision } = await fleet.sessions.get(sessionId);
    return { record: value, revision };
  };
  let entry = await read();
  if (entry.record.nodeId === "") {
    const waiting = await waitingLaunch(fleet, subjectOf("launches", "*", sessionId), entry.record);
    if (waiting) return { ...entry, session: waiting.session, waiting };
    // A node may have claimed and acknowledged it between the two looks.
    entry = await read();
  }
  const { session } = entry.record;
  const owner =
    session?.node && session.state !== SessionState.ENDED ? await fleet.roster.get(session.node) : undefined;
  return session && { ...entry, session: asSeen(session, entry.record, owner) };
}

export async function requireSession(fleet: FleetView, sessionId: string): Promise<SessionLocation> {
  const found = await findSession(fleet, sessionId);
  if (found) return found;
  throw notFound(sessionId);
}

/** The same, but not one that has been removed. Only its events stay, until NATS drops them. */
export async function requirePresentSession(fleet: FleetView, sessionId: string): Promise<SessionLocation> {
  const found = await requireSession(fleet, sessionId);
  if (found.record.removed && !found.waiting) throw notFound(sessionId);
  return found;
}

function notFound(sessionId: string): Error {
  const message = `the fleet has no session ${JSON.stringify(sessionId)}; \`jaah --fleet ps --all\` lists them`;
  return refusal("SESSION_NOT_FOUND", message);
}

export function isHeardFrom({ nodeId }: FleetSession, owner: FleetNode | undefined): boolean {
  return owner?.reachable === true && owner.nodeId === nodeId;
}

/** What a silent node last said of a live session may no longer hold. */
export function asSeen(session: Session, record: FleetSession, owner: FleetNode | undefined): Session {
  if (session.state === SessionState.ENDED || isHeardFrom(record, owner)) return session;
  return { ...session, state: SessionState.UNREACHABLE };
}

/** The first launch under a subject, other than the one that a record has settled. */
export async function waitingLaunch(
  { link }: Board,
  subject: string,
  record?: FleetSession,
): Promise<Waiting | undefined> {
  const first = (from: number): Promise<StoredMsg | null> =>
    firstAt(link, { stream: streams.launches, subject, from });
  let message = await first(1);
  if (message && BigInt(message.seq) === record?.launchSeq) message = await first(message.seq + 1);
  if (message === null) return undefined;
  const call = await unpackMessage(link, FleetCallSchema, message.data).catch(skipUnreadable);
  const launch = call?.request.case === "startSession" ? call.request.value.launch : undefined;
  const wanted = labelText(launch?.nodeLabels ?? {});
  const session = create(SessionSchema, {
    sessionId: launchAddressOf(message.subject).sessionId,
    state: SessionState.QUEUED,
    taskId: launch?.taskId || undefined,
    batchId: launch?.batch?.id,
    provider: launch?.provider || undefined,
    labels: launch?.labels,
    supervision: launch?.supervision,
    cwd: launch?.worktree,
    title: titleOf(launch?.prompt ?? "") || undefined,
    createdAt: timestampFromDate(message.time),
    message: `it waits for a node with ${wanted && `${wanted} and `}a free slot`,
  });
  return { session, sequence: message.seq, launch };
}
