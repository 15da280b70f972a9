import { FileDiff, FolderX } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useEffectEvent } from "react";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { resultFault } from "../../shared/events/wording.js";
import { counted } from "../../shared/wording/figures.js";
import { useLoad } from "../api/use-load.js";
import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { Button, Segments } from "../ui/button.js";
import { Checks } from "../ui/facts.js";
import { Empty, Failed, Loading, Notice, sentence } from "../ui/states.js";
import { useNarrow } from "../ui/use-narrow.js";
import { useCaution } from "./cautions.js";
import type { Layout } from "./diff-rows.js";
import { DiffView } from "./diff-view.js";
import { loadDiff } from "./load-diff.js";
import { useReview } from "./review-draft.js";
import { Verdicts } from "./verdicts.js";

const chosenLayout = saved<Layout>("layout", "unified");

/** The diff never changes under the reader. A newer result is only offered. */
export function ChangesTab({ session, onChange }: { session: Session; onChange(): void }): ReactNode {
  const { sessionId } = session;
  const {
    data: diff,
    error,
    reload,
  } = useLoad(useCallback((signal) => loadDiff(sessionId, signal), [sessionId]));
  const review = useReview(sessionId);
  const caution = useCaution(session);
  const layout = useStore(chosenLayout);
  const isNarrow = useNarrow();
  const result = diff?.worktree?.result ?? "";
  const isWorking = session.state === SessionState.RUNNING;
  const hasNewer = (session.worktree?.result ?? result) !== result;

  // Reading a live run's diff saves a result, of which the session has yet to tell.
  const refreshSession = useEffectEvent(onChange);
  useEffect(() => {
    if (result !== "") refreshSession();
  }, [result]);

  if (reasonOf(error) === "NO_WORKTREE") {
    return (
      <Empty icon={FolderX} title="This run has no worktree of its own">
        <p>It works straight in its folder, so there is no diff to review. The transcript has its edits.</p>
      </Empty>
    );
  }
  if (error) return <Failed what="the changes" error={error} onRetry={reload} />;
  if (diff === undefined) return <Loading what="the changes" />;
  return (
    <>
      <div className="review-bar">
        <p>
          {counted(diff.files.length, "file")} <span className="id">result {result.slice(0, 12)}</span>
          <Checks session={session} />
          {caution && <span className="need yellow">{caution}</span>}
        </p>
        {!isNarrow && (
          <Segments
            label="Layout"
            choices={{ unified: "Unified", split: "Split" }}
            value={layout}
            onChange={chosenLayout.set}
          />
        )}
        {review.comments.length === 0 && diff.files.length > 0 && (
          <p className="hint">{isNarrow ? "Tap" : "Click"} a line's number to comment</p>
        )}
        <Verdicts {...{ session, diff, review, onChange }} />
      </div>
      {(isWorking || hasNewer) && (
        <Notice>
          {isWorking
            ? "The run is at work, so its files may have changed since."
            : "The run has a newer result than this one."}
          <Button onClick={reload}>Show the latest</Button>
        </Notice>
      )}
      {diff.worktree?.unsaved.map((problem) => (
        <Notice key={problem}>{sentence(resultFault(problem))}</Notice>
      ))}
      {diff.isRedacted && (
        <Notice>The result holds a key or a passed secret, which shows here as [redacted].</Notice>
      )}
      {diff.isCut && (
        <Notice>
          This diff is too large to show whole. <code>jaah diff {sessionId}</code> has all of it.
        </Notice>
      )}
      {diff.files.length === 0 ? (
        <Empty icon={FileDiff} title="Nothing has changed" />
      ) : (
        <DiffView key={result} files={diff.files} layout={isNarrow ? "unified" : layout} review={review} />
      )}
    </>
  );
}
