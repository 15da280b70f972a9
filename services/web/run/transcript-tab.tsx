import { Info } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { refreshRequests } from "../api/open-requests.js";
import { LateAnswer } from "../requests/late-answer.js";
import { RequestCard } from "../requests/request-card.js";
import { useRequests } from "../requests/use-requests.js";
import { Transcript } from "../transcript/transcript.js";
import { Button, IconButton } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { useNarrow } from "../ui/use-narrow.js";
import { Composer } from "./composer.js";
import { Outgoing } from "./outgoing.js";
import { RunDetails } from "./run-details.js";
import { useGauges } from "./use-gauges.js";

/** The kinds of event after which a session may stand elsewhere. */
const stateChangingKinds: ReadonlySet<unknown> = new Set([
  "turnStart",
  "turnEnd",
  "userInputRequest",
  "sessionEnd",
]);

export function TranscriptTab({ session, onChange }: { session: Session; onChange(): void }): ReactNode {
  const { sessionId } = session;
  const { open, late } = useRequests(sessionId);
  const [gauges, takeNews] = useGauges(sessionId);
  const isNarrow = useNarrow();
  const [showsDetails, setShowsDetails] = useState(false);

  function onNews(events: Event[]): void {
    takeNews(events);
    if (events.some(({ data }) => stateChangingKinds.has(data.case))) onChange();
    if (events.some(({ data }) => data.case === "userInputRequest")) void refreshRequests();
  }

  const details = <RunDetails session={session} gauges={gauges} />;
  return (
    <div className="run-body">
      <div className="run-main">
        <Transcript
          session={session}
          onNews={onNews}
          tools={isNarrow && <IconButton icon={Info} label="Details" onClick={() => setShowsDetails(true)} />}
        />
        <div className="dock">
          <div className="column reading stack">
            {late.map((draft) => (
              <LateAnswer key={draft.requestId} draft={draft} />
            ))}
            {open?.map((request) => (
              <RequestCard key={request.requestId} request={request} namesRun={false} />
            ))}
            <Outgoing sessionId={sessionId} />
          </div>
        </div>
        <div className="column reading">
          <Composer session={session} />
        </div>
      </div>
      {showsDetails && (
        <Dialog title="Details" onClose={() => setShowsDetails(false)}>
          <div className="run-details">{details}</div>
          <div className="actions">
            <Button onClick={() => setShowsDetails(false)}>Done</Button>
          </div>
        </Dialog>
      )}
      {!isNarrow && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
        <aside className="run-details" aria-label="Details" tabIndex={0}>
          {details}
        </aside>
      )}
    </div>
  );
}
