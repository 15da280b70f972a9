import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useMemo, useRef } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { figure } from "../../shared/wording/figures.js";
import { VirtualRows } from "../ui/virtual-rows.js";
import type { Excerpt } from "./excerpt.js";
import { type Group, groupTitles, needOf } from "./groups.js";
import { RunRow } from "./run-row.js";

interface RunListProps {
  groups: [Group, Session[]][];
  excerpts?: Map<string, Excerpt>;
  /** Stands for the filters. Others start at the top. */
  choice: string;
}

type Entry = { key: string; session: Session } | { key: string; group: Group; count: number };

/** Coming back from a run finds the list where it was. */
let left = { choice: "", offset: 0 };

export function RunList({ groups, excerpts, choice }: RunListProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const entries = useMemo(
    () =>
      groups.flatMap(([group, sessions]): Entry[] => [
        { key: `#${group}`, group, count: sessions.length },
        ...sessions.map((session) => ({ key: session.sessionId, session })),
      ]),
    [groups],
  );
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => entries[index]?.key ?? index, [entries]),
    estimateSize: () => 57,
    overscan: 10,
    paddingEnd: 32,
    initialOffset: left.choice === choice ? left.offset : 0,
    onChange: ({ scrollOffset }) => {
      left = { choice, offset: scrollOffset ?? 0 };
    },
  });

  function show(index: number): ReactNode {
    const entry = entries[index] as Entry;
    if ("group" in entry)
      return <GroupHeading group={entry.group} count={entry.count} isFirst={index === 0} />;
    const { session } = entry;
    return <RunRow session={session} need={needOf(session, Date.now())} excerpt={excerpts?.get(entry.key)} />;
  }

  return (
    <div className="scroller" ref={scroller}>
      <div className="column">
        <VirtualRows list={list}>{show}</VirtualRows>
      </div>
    </div>
  );
}

function GroupHeading({
  group,
  count,
  isFirst,
}: {
  group: Group;
  count: number;
  isFirst: boolean;
}): ReactNode {
  return (
    <div className="group-heading">
      <h2>
        {groupTitles[group]} <span className="count">{figure(count)}</span>
      </h2>
      {isFirst && (
        <span className="run-facts" aria-hidden>
          <span>State</span>
          <span>Agent</span>
          <span>Checks</span>
          <span className="figure">Changes</span>
          <span className="figure">Cost</span>
          <span className="figure">Active</span>
        </span>
      )}
    </div>
  );
}
