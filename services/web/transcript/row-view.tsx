import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Scissors } from "lucide-react";
import { memo, type ReactNode } from "react";
import { runPath } from "../state/address.js";
import { Link } from "../ui/link.js";
import { Note } from "./entry.js";
import { EventView } from "./event-view.js";
import { ItemView } from "./item-view.js";
import type { Row } from "./rows.js";

const timeOfDay = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hour12: false });

interface RowProps {
  row: Row;
  cwd: string;
  isMarked: boolean;
}

export const RowView = memo(function RowView({ row, cwd, isMarked }: RowProps): ReactNode {
  const { event, item, seq } = row;
  const isNested = event.subagentId !== undefined && item?.kind !== "subagent";
  const time = event.ts && timeOfDay.format(timestampDate(event.ts));
  return (
    <div className="entry" data-seq={seq} data-kind={event.data.case} aria-current={isMarked || undefined}>
      <div className={isNested ? "entry-body nested" : "entry-body"}>
        {row.request && <EventView row={{ ...row, event: row.request }} isMarked={isMarked} />}
        {item ? (
          <ItemView {...{ item, event, cwd, isMarked }} />
        ) : (
          <EventView row={row} isMarked={isMarked} />
        )}
        {item && item.capped.size > 0 && (
          <Note icon={Scissors} tone="yellow">
            Only the start is shown. <code>jaah events {event.sessionId} --format json</code> has all of it.
          </Note>
        )}
      </div>
      <Link to={`${runPath(event.sessionId)}?at=${seq}`} className="entry-link" title="Link to this item">
        {time}
        <span className="unseen">, link to this item</span>
      </Link>
    </div>
  );
});
