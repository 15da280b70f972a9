import { FileQuestion } from "lucide-react";
import { type ReactNode, useCallback } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import { operator } from "../api/clients.js";
import { useLoad } from "../api/use-load.js";
import { ChangesTab } from "../changes/changes-tab.js";
import { Link } from "../ui/link.js";
import { Empty, Failed, Loading } from "../ui/states.js";
import { useTitle } from "../ui/title.js";
import { LeftDrafts } from "./left-drafts.js";
import { Outgoing } from "./outgoing.js";
import { RunHead } from "./run-head.js";
import { TranscriptTab } from "./transcript-tab.js";

interface RunScreenProps {
  sessionId: string;
  tab: "transcript" | "changes";
}

/** One run, under a head that its transcript and its changes share. */
export default function RunScreen({ sessionId, tab }: RunScreenProps): ReactNode {
  useTitle(tab === "changes" ? `Changes of ${sessionId}` : sessionId);
  const load = useCallback(
    async (signal: AbortSignal) => (await operator.getSession({ sessionId }, { signal })).session as Session,
    [sessionId],
  );
  const { data: session, error, reload } = useLoad(load, limits.consolePollMs);

  if (reasonOf(error) === "SESSION_NOT_FOUND") {
    return (
      <Empty icon={FileQuestion} title="There is no such run">
        <p>It may have been removed or pruned.</p>
        <Link to="/" className="button plain">
          All runs
        </Link>
        <Outgoing sessionId={sessionId} />
        <LeftDrafts sessionId={sessionId} />
      </Empty>
    );
  }
  if (error) return <Failed what="the run" error={error} onRetry={reload} />;
  if (session === undefined) return <Loading what="the run" />;
  const Tab = tab === "changes" ? ChangesTab : TranscriptTab;
  return (
    <>
      <RunHead session={session} tab={tab} onChange={reload} />
      <Tab session={session} onChange={reload} />
    </>
  );
}
