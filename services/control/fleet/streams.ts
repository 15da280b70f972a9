// A diff or a result goes through NATS one piece at a time, each at the reader's request and each in the place of
// the last. So a slow reader holds git back, NATS keeps none of it, and the node's other calls do not wait for it.
import type { DescMessage, MessageShape } from "@bufbuild/protobuf";
import { sizeDelimitedEncode } from "@bufbuild/protobuf/wire";
import type { FleetPull } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { GetDiffResponseSchema, GetResultResponseSchema } from "../../../gen/jaah/runtime/v1/result_pb.js";
import { messageOf, refusal } from "../../shared/base/errors.js";
import { isId } from "../../shared/base/ids.js";
import { limits } from "../../shared/base/limits.js";
import { streamDiff, streamResult } from "../operations/results.js";
import type { Member } from "./member.js";
import { explain, type Response, refusalIn } from "./replies.js";
import type { Reports } from "./reports.js";

interface Stream {
  pieces: AsyncGenerator<Uint8Array>;
  stopping: AbortController;
  /** The piece that was asked for last, which a repeat gets again. */
  latest?: { index: number; response: Promise<Response> };
  cancelExpiry(): void;
}

/** Gives what answers a pull. It returns at once, and the piece is stored when it is ready. */
export function createStreams(member: Member, reports: Reports): (pull: FleetPull) => void {
  const { board, clock, log, stopping } = member;
  /** The one that has been idle longest comes first. */
  const streams = new Map<string, Stream>();
  stopping.addEventListener("abort", () => [...streams.keys()].forEach(close));

  function close(streamId: string): void {
    const stream = streams.get(streamId);
    streams.delete(streamId);
    stream?.cancelExpiry();
    stream?.stopping.abort();
    stream?.pieces.return(undefined).catch(() => {});
  }

  async function* bytesOf({ request }: FleetPull, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    if (request.case === "getDiff")
      yield* framed(GetDiffResponseSchema, streamDiff(member, request.value, signal));
    else if (request.case === "getResult")
      yield* framed(GetResultResponseSchema, streamResult(member, request.value, signal));
    else throw refusal("INVALID_REQUEST", "it does not know this stream, and may need an upgrade");
    // An ended session's worktree is saved anew, and the reader will go on to look at the session.
    await reports.report(request.value.sessionId);
  }

  async function nextPiece({ pieces, stopping }: Stream, index: number): Promise<Response> {
    const { value: data, done } = await pieces.next().catch((failure: unknown) => {
      // A reader that leaves ends git, which is no fault of the service.
      throw stopping.signal.aborted ? cutOff() : failure;
    });
    return { case: "piece", value: { index, data: done ? undefined : data, last: done } };
  }

  function responseTo(pull: FleetPull): Promise<Response> {
    const { streamId, index } = pull;
    const stream = streams.get(streamId) ?? (index === 0 ? open(pull) : undefined);
    if (stream === undefined) return Promise.reject(cutOff());
    streams.delete(streamId);
    streams.set(streamId, stream);
    stream.cancelExpiry();
    stream.cancelExpiry = clock.after(limits.fleetStreamIdleMs, () => close(streamId));
    if (stream.latest === undefined || index > stream.latest.index) {
      stream.latest = { index, response: nextPiece(stream, index) };
    }
    return stream.latest.response;
  }

  function open(pull: FleetPull): Stream {
    const [idlest] = streams.keys();
    if (idlest !== undefined && streams.size >= limits.fleetStreams) close(idlest);
    const stop = new AbortController();
    return { pieces: inPieces(bytesOf(pull, stop.signal)), stopping: stop, cancelExpiry: () => {} };
  }

  return (pull) => {
    const { streamId } = pull;
    if (!isId(streamId)) return;
    if (pull.close) close(streamId);
    const ending: Response = { case: "piece", value: { index: pull.index, last: true } };
    (pull.close ? Promise.resolve(ending) : responseTo(pull))
      .catch((failure: unknown) => refusalIn(member, explain(member, failure)))
      .then((response) => board.replies.put(streamId, { response }))
      // The reader asks again.
      .catch((failure: unknown) => log.debug({ cause: messageOf(failure) }, "a piece was not stored"));
  };
}

function cutOff(): Error {
  return refusal("RESULT_UNAVAILABLE", "the transfer was cut off; run the command again");
}

async function* framed<Desc extends DescMessage>(
  desc: Desc,
  messages: AsyncIterable<MessageShape<Desc>>,
): AsyncGenerator<Uint8Array> {
  for await (const message of messages) yield sizeDelimitedEncode(desc, message);
}

async function* inPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    for (; held.length >= limits.fleetChunkBytes; held = held.subarray(limits.fleetChunkBytes)) {
      yield held.subarray(0, limits.fleetChunkBytes);
    }
  }
  if (held.length > 0) yield held;
}
