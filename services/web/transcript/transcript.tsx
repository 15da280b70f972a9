import { Hourglass } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { setQuery, useAddress } from "../state/address.js";
import { Empty, Failed, Loading, Problem } from "../ui/states.js";
import { type FeedView, openFeed } from "./feed.js";
import { FindBar } from "./find-bar.js";
import { TranscriptList } from "./transcript-list.js";

interface TranscriptProps {
  session: Session;
  /** Hears of the events that come while it follows the end. */
  onNews(events: Event[]): void;
  /** More buttons for its bar. */
  tools?: ReactNode;
}

/** A run's transcript. The address says which item it shows, if not the last. */
export function Transcript({ session, onNews, tools }: TranscriptProps): ReactNode {
  const { sessionId, cwd, lastSeq, queuePosition } = session;
  const query = useAddress().searchParams;
  const asked = Number(query.get("at"));
  const at = Number.isInteger(asked) && asked > 0 ? asked : undefined;
  const found = query.get("find") ?? "";
  const place = (): { atSeq?: bigint } => ({ atSeq: at && at <= lastSeq ? BigInt(at) : undefined });
  // A new object opens the feed anew.
  const [opening, open] = useState(place);
  const [shown, show] = useState<{ of: object; view?: FeedView; error?: unknown }>();
  const { view, error } = shown?.of === opening ? shown : {};
  const [jumps, setJumps] = useState(0);
  const readerAtEnd = useRef(true);
  const hear = useEffectEvent(onNews);

  useEffect(() => {
    const stop = new AbortController();
    function onError(error: unknown): void {
      if (stop.signal.aborted) return;
      show((last) => ({ of: opening, view: last?.of === opening ? last.view : undefined, error }));
    }
    openFeed({
      sessionId,
      atSeq: opening.atSeq,
      signal: stop.signal,
      show: (view) => show({ of: opening, view }),
      isReaderAtEnd: () => readerAtEnd.current,
      onNews: (events) => hear(events),
      onError,
    }).catch(onError);
    return () => stop.abort();
  }, [sessionId, opening]);

  const reach = useEffectEvent((seq: number) => {
    const isHeld = view?.rows.some((row) => row.seq === seq);
    if (!isHeld && (view || opening.atSeq !== place().atSeq)) open(place());
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a jump to the same place counts too
  useEffect(() => {
    if (at !== undefined) reach(at);
  }, [at, jumps]);

  function jump(seq: number, find: string): void {
    setQuery({ at: String(seq), find });
    setJumps((count) => count + 1);
  }

  function jumpToEnd(): void {
    setQuery({ at: "", find: "" });
    if (view?.hasLater) open({});
  }

  function body(): ReactNode {
    if (view === undefined && error)
      return <Failed what="the transcript" error={error} onRetry={() => open(place())} />;
    if (view === undefined) return <Loading what="the transcript" />;
    if (view.rows.length > 0 || view.hasEarlier)
      return (
        <TranscriptList
          {...{ view, cwd, at, found, jumps, readerAtEnd }}
          onJump={jump}
          onJumpToEnd={jumpToEnd}
        />
      );
    return (
      <Empty
        icon={Hourglass}
        title={session.state === SessionState.QUEUED ? "Waiting for a slot" : "Nothing has happened yet"}
      >
        {queuePosition !== undefined && <p>It is number {queuePosition} in the queue.</p>}
      </Empty>
    );
  }

  return (
    <>
      <div className="find-strip">
        <div className="column reading">
          <FindBar sessionId={sessionId} at={at} found={found} onJump={jump}>
            {tools}
          </FindBar>
          {view && <Problem error={error} />}
        </div>
      </div>
      <div className="fill">{body()}</div>
    </>
  );
}
