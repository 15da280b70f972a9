import { type FormEvent, type ReactNode, useCallback, useState } from "react";
import {
  LandingStatus,
  LandingWay,
  type LandRunResponse,
  type PlanLandingResponse,
} from "../../../gen/jaah/console/v1/console_service_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { isServiceLost } from "../../shared/base/retry.js";
import { local, noDeadline } from "../api/clients.js";
import { useAction } from "../api/use-action.js";
import { useLoad } from "../api/use-load.js";
import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { submitOnCtrlEnter } from "../ui/keys.js";
import { Loading, Notice, Problem, sentence } from "../ui/states.js";
import { noteConflict, useCaution } from "./cautions.js";
import { LandingOutcome } from "./landing-outcome.js";

interface LandDialogProps {
  session: Session;
  /** The commit whose diff is on the screen. */
  result: string;
  onClose(): void;
}

function waysOf({ branch, remote, canOpenPullRequest }: PlanLandingResponse): [LandingWay, string][] {
  const ways: [LandingWay, string | false | undefined][] = [
    [LandingWay.MERGE, branch && `Merge into ${branch}`],
    [LandingWay.SQUASH, branch && `Squash onto ${branch}`],
    [LandingWay.PUSH, remote && `Push a branch to ${remote}`],
    [LandingWay.PULL_REQUEST, canOpenPullRequest && "Push, and open a pull request"],
  ];
  return ways.filter((way): way is [LandingWay, string] => Boolean(way[1]));
}

const buttonWords: Partial<Record<LandingWay, string>> = {
  [LandingWay.PUSH]: "Push",
  [LandingWay.PULL_REQUEST]: "Open a pull request",
};

/** The last one that did not fail. */
const lastWay = saved("way", LandingWay.MERGE);

export function LandDialog({ session, result, onClose }: LandDialogProps): ReactNode {
  const { sessionId } = session;
  const { data: plan, error: planError } = useLoad(
    useCallback(() => local.planLanding({ sessionId }), [sessionId]),
  );
  const draft = saved(`commit.${sessionId}`, "");
  const message = useStore(draft);
  const [wanted, setWanted] = useState(lastWay.get);
  const caution = useCaution(session);
  const [force, setForce] = useState(false);
  const [outcome, setOutcome] = useState<LandRunResponse>();
  const { run, isBusy, error } = useAction();
  const ways = plan ? waysOf(plan) : [];
  const [way] = ways.find(([one]) => one === wanted) ?? ways[0] ?? [];
  const canLand = way !== undefined && (force || plan?.doubts.length === 0);

  function land(event: FormEvent): void {
    event.preventDefault();
    if (!canLand) return;
    void run(async () => {
      const response = await local.landRun(
        {
          sessionId,
          way,
          result,
          message,
          force,
          folder: plan?.folder,
          branch: plan?.branch,
          remote: plan?.remote,
        },
        noDeadline,
      );
      const isConflict = response.status === LandingStatus.CONFLICT;
      if (!isConflict) draft.set("");
      noteConflict(session, isConflict ? response.branch : undefined);
      lastWay.set(way);
      setOutcome(response);
    });
  }

  if (outcome) return <LandingOutcome {...{ sessionId, outcome, onClose }} folder={plan?.folder} />;
  return (
    <Dialog title="Land this result" onClose={onClose}>
      <form className="stack" onSubmit={land} onKeyDown={submitOnCtrlEnter}>
        {!plan && !planError && <Loading what="the repository" />}
        {plan && (
          <fieldset className="question">
            <legend className="grey">
              Result <code>{result.slice(0, 12)}</code>, in <code>{plan.folder}</code>
            </legend>
            {ways.map(([one, label]) => (
              <label key={one} className="choice">
                <input type="radio" name="way" checked={one === way} onChange={() => setWanted(one)} />
                {label}
              </label>
            ))}
            {ways.length === 0 && <Problem error="the repository is on no branch, and has no remote" />}
          </fieldset>
        )}
        <label className="field">
          Commit message
          <textarea
            rows={2}
            placeholder={plan?.defaultMessage}
            value={message}
            onChange={({ target }) => draft.set(target.value)}
          />
        </label>
        {plan && plan.doubts.length > 0 && (
          <label className="choice">
            <input type="checkbox" checked={force} onChange={({ target }) => setForce(target.checked)} />
            <span>
              Land it all the same. <span className="yellow">{sentence(plan.doubts.join(", and "))}</span>
            </span>
          </label>
        )}
        {caution && plan?.doubts.length === 0 && <p className="need yellow">{caution}</p>}
        <Problem error={error ?? planError} />
        {isServiceLost(error) && (
          <Notice>It may have landed all the same. Trying again is safe: nothing lands twice.</Notice>
        )}
        <div className="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" disabled={!canLand} aria-disabled={isBusy}>
            {isBusy ? "Landing…" : (buttonWords[way ?? wanted] ?? "Land")}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
