import { CornerDownRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { TurnOrigin, TurnOriginSchema, type TurnStart } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { nameOf } from "../../shared/wording/figures.js";
import { Fold } from "./entry.js";

/** The prompts that the runtime writes itself. */
const ownPrompts: Partial<Record<TurnOrigin, string>> = {
  [TurnOrigin.VERIFY]: "The failure goes back to the agent",
  [TurnOrigin.NUDGE]: "The agent is reminded of its task",
  [TurnOrigin.ANSWER]: "The answer was delivered",
};

export function Prompt({
  turn: { origin, prompt },
  isMarked,
}: {
  turn: TurnStart;
  isMarked: boolean;
}): ReactNode {
  const summary = ownPrompts[origin];
  if (summary === undefined) {
    const label = origin === TurnOrigin.LAUNCH ? "Prompt" : `${nameOf(TurnOriginSchema, origin)} · delivered`;
    return <Said label={label} text={prompt} isMarked={isMarked} />;
  }
  return (
    <Fold icon={CornerDownRight} summary={summary} isOpen={isMarked}>
      {() => <p className="plain-text">{visibleProse(prompt)}</p>}
    </Fold>
  );
}

const firstLength = 1500;

/** What a person has told the agent. */
export function Said({
  label,
  text,
  isMarked,
}: {
  label: string;
  text: string;
  isMarked: boolean;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isCut = text.length > firstLength && !isOpen && !isMarked;
  return (
    <div className="said">
      <p className="said-label">{label}</p>
      <p className="plain-text">
        {visibleProse(isCut ? `${text.slice(0, firstLength).toWellFormed()}…` : text)}
      </p>
      {isCut && (
        <button type="button" className="unfold" onClick={() => setOpen(true)}>
          Show all
        </button>
      )}
    </div>
  );
}
