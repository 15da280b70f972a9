import { Pause, SlidersHorizontal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { operator } from "../api/clients.js";
import { retrying } from "../api/repeat.js";
import { useAction } from "../api/use-action.js";
import { DiscardDialog } from "../changes/discard-dialog.js";
import { changesPath, runPath } from "../state/address.js";
import { randomId } from "../state/ids.js";
import { showToast } from "../state/toast.js";
import { Button } from "../ui/button.js";
import { Confirm } from "../ui/confirm.js";
import { ChangedLines, StateBadge } from "../ui/facts.js";
import { Link } from "../ui/link.js";
import { Problem } from "../ui/states.js";
import { ResumeDialog } from "./resume-dialog.js";

interface RunHeadProps {
  session: Session;
  tab: string;
  onChange(): void;
}

export function RunHead({ session, tab, onChange }: RunHeadProps): ReactNode {
  const { sessionId, title, state, stat } = session;
  const [dialog, setDialog] = useState<"close" | "resume" | "discard">();
  const hasEnded = state === SessionState.ENDED;
  const canResume = (hasEnded && session.capabilities?.resume !== false) || state === SessionState.PARKED;
  const { run, error } = useAction();

  function closeDialog(): void {
    setDialog(undefined);
    onChange();
  }

  function send(type: IntentType, done: string): void {
    const intent = { id: randomId(8), type };
    void run(async () => {
      await retrying(() => operator.sendIntent({ sessionId, intent }));
      showToast(done);
      onChange();
    });
  }

  return (
    <header className="run-head">
      <div className="run-heading">
        <h1 title={visibleProse(title ?? "")}>{visibleProse(title || sessionId)}</h1>
        <StateBadge session={session} />
      </div>
      <nav className="tabs" aria-label="This run">
        <Link to={runPath(sessionId)} aria-current={tab === "transcript" ? "page" : undefined}>
          Transcript
        </Link>
        <Link to={changesPath(sessionId)} aria-current={tab === "changes" ? "page" : undefined}>
          Changes {stat?.files ? <ChangedLines stat={stat} /> : null}
        </Link>
      </nav>
      <div className="actions">
        {state === SessionState.RUNNING && (
          <Button
            icon={Pause}
            title="Interrupt the turn"
            onClick={() => send(IntentType.INTERRUPT, "The interrupt is stored.")}
          >
            <span className="wide-only">Interrupt</span>
          </Button>
        )}
        {canResume && (
          <Button icon={SlidersHorizontal} onClick={() => setDialog("resume")}>
            <span className="wide-only">Resume with changes</span>
          </Button>
        )}
        {hasEnded ? (
          <Button icon={Trash2} onClick={() => setDialog("discard")}>
            <span className="wide-only">Discard</span>
          </Button>
        ) : (
          <Button onClick={() => setDialog("close")}>End run</Button>
        )}
      </div>
      <Problem error={error} />
      {dialog === "close" && (
        <Confirm
          title="End this run?"
          action="End the run"
          onConfirm={() => send(IntentType.CLOSE, "The order to end is stored.")}
          onClose={closeDialog}
        >
          The agent stops. Its transcript and its work stay.
        </Confirm>
      )}
      {dialog === "resume" && <ResumeDialog session={session} onClose={closeDialog} />}
      {dialog === "discard" && <DiscardDialog sessionId={sessionId} onClose={closeDialog} />}
    </header>
  );
}
