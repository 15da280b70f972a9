import { type RefObject, useEffect, useEffectEvent, useState } from "react";

/** This near to the end counts as being there. */
export const endThreshold = 48;

/**
 * Whether the reader follows the end, which only scrolling up puts a stop to. The distance alone cannot tell:
 * it also grows when a banner or a question takes room from the frame. `onResize` hears of each change
 * in the size of the frame or its content.
 */
export function useFollowing(
  scroller: RefObject<HTMLElement | null>,
  atFirst: boolean,
  onResize: (isFollowing: boolean) => void,
): boolean {
  const [isFollowing, setFollowing] = useState(atFirst);
  const [followsAtFirst] = useState(atFirst);
  const resized = useEffectEvent(onResize);

  useEffect(() => {
    const frame = scroller.current as HTMLElement;
    let lastTop = frame.scrollTop;
    let follows = followsAtFirst;
    function onScroll(): void {
      const { scrollTop, scrollHeight, clientHeight } = frame;
      if (scrollHeight - scrollTop - clientHeight <= endThreshold) follows = true;
      else if (scrollTop < lastTop) follows = false;
      setFollowing(follows);
      lastTop = scrollTop;
    }
    const observer = new ResizeObserver(() => {
      // A scroll may not have had its event yet.
      onScroll();
      resized(follows);
    });
    for (const box of [frame, ...frame.children]) observer.observe(box);
    frame.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      frame.removeEventListener("scroll", onScroll);
    };
  }, [scroller, followsAtFirst]);

  return isFollowing;
}
