import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { navigate } from "../state/address.js";

/** A link within the console. A click with a modifier is left to the browser. */
export function Link({ to, ...props }: { to: string } & ComponentProps<"a">): ReactNode {
  function follow(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={to} onClick={follow} {...props} />;
}
