import { type RefObject, useLayoutEffect, useRef } from "react";

const guardMs = 500;

/**
 * A card that has just come or moved may lie under a pointer that was aimed at another. For a moment its
 * buttons take no click. The keyboard is safe without this, since the focus stays with its element.
 */
export function useClickGuard(): RefObject<HTMLElement | null> {
  const card = useRef<HTMLElement>(null);
  const lastTop = useRef<number>(undefined);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useLayoutEffect(() => {
    const element = card.current;
    if (element === null || element.offsetTop === lastTop.current) return;
    lastTop.current = element.offsetTop;
    element.toggleAttribute("data-moved", true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => element.toggleAttribute("data-moved", false), guardMs);
  });
  return card;
}
