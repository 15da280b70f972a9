// The frames that the rows of a transcript share.
import { ChevronRight, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Item } from "../../shared/events/item.js";

export type Tone = "grey" | "red" | "yellow" | "green";

/** One line with an icon. */
export function Note(props: { icon: LucideIcon; tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`note ${props.tone ?? "grey"}`}>
      <props.icon aria-hidden />
      <div>{props.children}</div>
    </div>
  );
}

interface FoldProps {
  icon: LucideIcon;
  summary: ReactNode;
  /** Until the reader chooses. */
  isOpen: boolean;
  /** Called only while it is open. */
  children(): ReactNode;
}

export function Fold({ icon: Icon, summary, isOpen, children }: FoldProps): ReactNode {
  const [chosen, choose] = useState<boolean>();
  const shows = chosen ?? isOpen;
  return (
    <div className="fold">
      <button type="button" className="note grey" aria-expanded={shows} onClick={() => choose(!shows)}>
        <Icon aria-hidden />
        <span>{summary}</span>
        <ChevronRight aria-hidden className="chevron" />
      </button>
      {shows && <div className="folded">{children()}</div>}
    </div>
  );
}

/** How a tool has ended. A success that has no exit code needs no word. */
export function Ending({ item: { status, exitCode } }: { item: Item }): ReactNode {
  if (status === EventStatus.IN_PROGRESS) return <span className="ending cyan">running</span>;
  if (status === EventStatus.DECLINED) return <span className="ending yellow">declined</span>;
  const words = exitCode === undefined ? undefined : `exit ${exitCode}`;
  if (status === EventStatus.FAILED) return <span className="ending red">{words ?? "failed"}</span>;
  return words && <span className="ending grey">{words}</span>;
}
