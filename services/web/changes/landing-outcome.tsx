import { type ReactNode, useState } from "react";
import { LandingStatus, type LandRunResponse } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { visibleLine } from "../../shared/base/visible-text.js";
import { landingLine } from "../../shared/wording/standing.js";
import { local } from "../api/clients.js";
import { useAction } from "../api/use-action.js";
import { navigate, runPath } from "../state/address.js";
import { randomId } from "../state/ids.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Notice, Problem, sentence } from "../ui/states.js";

interface LandingOutcomeProps {
  sessionId: string;
  outcome: LandRunResponse;
  folder?: string;
  onClose(): void;
}

const titles: Partial<Record<LandingStatus, string>> = {
  [LandingStatus.ALREADY_LANDED]: "It had landed already",
  [LandingStatus.CONFLICT]: "It conflicts, and nothing has changed",
  [LandingStatus.EMPTY]: "There is nothing to land",
};

export function LandingOutcome({ sessionId, outcome, folder, onClose }: LandingOutcomeProps): ReactNode {
  const { status, landing, branch, conflicts, notes, unrecorded } = outcome;
  const isConflict = status === LandingStatus.CONFLICT;
  const [resumeId] = useState(() => randomId(8));
  const { run, isBusy, error } = useAction();

  async function rebase(): Promise<void> {
    await local.resumeRun({ sessionId, resumeId, onto: branch, folder });
    navigate(runPath(sessionId));
  }

  return (
    <Dialog title={titles[status] ?? "It has landed"} onClose={onClose}>
      {landing && (
        <p>
          {landingLine(landing)} as <code>{landing.commit.slice(0, 12)}</code>.
        </p>
      )}
      {isConflict && (
        <p>
          The result and {visibleLine(branch)} have both changed{" "}
          {conflicts.length > 0 ? "these files:" : "a folder."}
        </p>
      )}
      {conflicts.length > 0 && <pre className="call">{conflicts.map(visibleLine).join("\n")}</pre>}
      {notes.map((note) => (
        <p key={note}>{sentence(note)}</p>
      ))}
      {unrecorded && <Notice>{sentence(unrecorded)}</Notice>}
      <Problem error={error} />
      <div className="actions">
        <Button onClick={onClose}>{isConflict ? "Cancel" : "Done"}</Button>
        {isConflict && (
          <Button kind="primary" aria-disabled={isBusy} onClick={() => run(rebase)}>
            Ask the agent to rebase
          </Button>
        )}
      </div>
    </Dialog>
  );
}
