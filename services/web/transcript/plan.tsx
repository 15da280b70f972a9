import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";
import type { Plan, PlanEntry } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";

export function planProgress({ entries }: Plan): string {
  return `${entries.filter(({ status }) => status === "completed").length}/${entries.length}`;
}

function StepMark({ status }: { status: string }): ReactNode {
  if (status === "completed") return <CircleCheck role="img" aria-label="done" className="green" />;
  if (status === "in_progress") return <CircleDot role="img" aria-label="in progress" className="cyan" />;
  return <Circle role="img" aria-label="to do" className="grey" />;
}

export function Steps({ entries }: { entries: PlanEntry[] }): ReactNode {
  return (
    <ul className="steps">
      {entries.map(({ content, status }, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a step has no identity but its place
        <li key={at}>
          <StepMark status={status} />
          {visibleProse(content)}
        </li>
      ))}
    </ul>
  );
}
