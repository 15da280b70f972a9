// What a list shows in place of its entries, and what an action shows when it fails.
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../../shared/base/errors.js";
import { isServiceLost } from "../../shared/base/retry.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { isConsoleGone } from "../api/connection.js";
import { Button } from "./button.js";

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon aria-hidden />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="loading" role="status" aria-label={`Loading ${what}`}>
      <span />
      <span />
      <span />
    </div>
  );
}

/** The service's messages are clauses, for a terminal's line. */
export function sentence(clause: string): string {
  const text = visibleProse(clause).replace(/^[a-z]+(?= )/, (word) => word[0]?.toUpperCase() + word.slice(1));
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

function problemOf(error: unknown): string {
  if (!isServiceLost(error)) return sentence(messageOf(error));
  return isConsoleGone(error)
    ? "The console did not answer. If jaah web has ended, start it again."
    : "The service did not answer. Try again.";
}

export function Failed(props: { what: string; error: unknown; onRetry?: () => void }): ReactNode {
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={`Could not load ${props.what}`}>
        <p>{problemOf(props.error)}</p>
        {props.onRetry && <Button onClick={props.onRetry}>Try again</Button>}
      </Empty>
    </div>
  );
}

/** Nothing, without an error. */
export function Problem({ error, id }: { error: unknown; id?: string }): ReactNode {
  if (error === undefined) return null;
  return (
    <p className="problem" role="alert" id={id}>
      <CircleAlert aria-hidden />
      <span>{problemOf(error)}</span>
    </p>
  );
}

export function Notice(props: { tone?: "yellow" | "red" | "green"; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${props.tone ?? "yellow"}`} role="status">
      {props.children}
    </div>
  );
}
