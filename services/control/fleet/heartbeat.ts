import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import { sleep } from "../../shared/base/clock.js";
import { version } from "../../shared/base/installation.js";
import { limits } from "../../shared/base/limits.js";
import type { Member } from "./member.js";

/** Fails while another state folder has the name and is heard from. Gives the revision of the last heartbeat. */
export async function requireOwnName({ clock, board, name, id, heartbeatMs }: Member): Promise<number> {
  const { value: last, revision, writtenAtMs } = await board.nodes.get(name);
  const statedMs = last?.unreachableAfter ? durationMs(last.unreachableAfter) : 0;
  // A node that cannot take calls states no time, and is there all the same.
  const heardUntilMs = writtenAtMs + (statedMs || heartbeatMs * limits.fleetMissedHeartbeats);
  if (last && last.nodeId !== id && !last.stopped && clock.now() < heardUntilMs) {
    throw new Error(`another node is already named ${name}; give this one its own name in fleet.node`);
  }
  return revision;
}

/** Writes the node's heartbeat, and gives the problem that it has reported. */
export async function beat(member: Member, { stopped = false } = {}): Promise<string | undefined> {
  const { sessions, maxRuns, board, name, id, labels, heartbeatMs, problems } = member;
  const revision = await requireOwnName(member);
  // Clients of release 0.1.0 know no `problem`. This way they too do not wait for a reply that cannot come.
  const heardForMs = problems.stopsCalls() ? 0 : heartbeatMs * limits.fleetMissedHeartbeats;
  const own = {
    name,
    nodeId: id,
    labels,
    runs: { ...sessions.queue.counts, max: maxRuns },
    version,
    unreachableAfter: durationFromMs(heardForMs),
    stopped,
    problem: stopped ? undefined : problems.worst(),
  };
  return (await board.nodes.put(name, own, revision)) ? own.problem : beat(member, { stopped });
}

/** Waits for a time, or until a change of the sessions makes a condition hold. */
export async function rest(
  { sessions, clock, stopping }: Member,
  longestMs: number,
  until: () => boolean,
): Promise<void> {
  if (stopping.aborted || until()) return;
  const woken = new AbortController();
  const wake = (): void => woken.abort();
  stopping.addEventListener("abort", wake);
  const stopListening = sessions.changes.listen(undefined, () => until() && wake());
  await sleep(clock, longestMs, woken.signal);
  stopListening();
  stopping.removeEventListener("abort", wake);
}
