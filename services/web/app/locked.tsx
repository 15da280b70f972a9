import { KeyRound } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { forgetToken, hasSecret } from "../api/token.js";
import { Empty } from "../ui/states.js";

/** For a page with no token that the console knows. A pasted link keeps the address that was asked for. */
export function Locked(): ReactNode {
  useEffect(forgetToken, []);

  function take(link: string): void {
    const fragment = link.trim().replace(/^[^#]*/, "");
    if (hasSecret(fragment)) location.replace(fragment);
  }

  return (
    <main>
      <Empty icon={KeyRound} title="This page needs its link">
        <p>
          Open the link that <code>jaah web</code> printed, or paste it here. Each start of it makes a new
          one. Your drafts are kept.
        </p>
        <input
          type="password"
          autoComplete="off"
          aria-label="The console's link"
          placeholder="Paste the link"
          value=""
          onChange={({ target }) => take(target.value)}
        />
      </Empty>
    </main>
  );
}
