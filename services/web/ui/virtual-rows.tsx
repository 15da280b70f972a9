import type { Virtualizer } from "@tanstack/react-virtual";
import type { ReactNode } from "react";

interface VirtualRowsProps {
  list: Virtualizer<HTMLDivElement, Element>;
  children(index: number): ReactNode;
}

/** The rows of a long list that are in view, each at its place and measured. */
export function VirtualRows({ list, children }: VirtualRowsProps): ReactNode {
  return (
    <div className="virtual" style={{ height: list.getTotalSize() }}>
      {list.getVirtualItems().map(({ key, index, start }) => (
        <div key={key} data-index={index} ref={list.measureElement} style={{ top: start }}>
          {children(index)}
        </div>
      ))}
    </div>
  );
}
