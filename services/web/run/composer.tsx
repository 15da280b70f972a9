import { ArrowUp } from "lucide-react";
import { type FormEvent, type ReactNode, useRef } from "react";
import { type Session, SessionState } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { outbox, sendMessage } from "../api/outbox.js";
import { saved } from "../state/saved.js";
import { type Store, useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { submitOnCtrlEnter, useKeys } from "../ui/keys.js";

export const messageDraft = (sessionId: string): Store<string> => saved(`message.${sessionId}`, "");

/** The box that steers a live run, and resumes one that has ended. */
export function Composer({ session }: { session: Session }): ReactNode {
  const draft = messageDraft(session.sessionId);
  const text = useStore(draft);
  const field = useRef<HTMLTextAreaElement>(null);
  useKeys({ m: () => field.current?.focus() });
  const hasEnded = session.state === SessionState.ENDED;
  const isFinal = hasEnded && session.capabilities?.resume === false;
  const isOnItsWay = useStore(outbox).some(
    ({ sessionId, state }) => sessionId === session.sessionId && state !== "failed",
  );
  const canSend = !isFinal && ((hasEnded && !isOnItsWay) || text.trim() !== "");

  function send(event: FormEvent): void {
    event.preventDefault();
    if (!canSend) return;
    sendMessage(session, text.trim() === "" ? "" : text);
    draft.set("");
  }

  if (isFinal && text === "")
    return <p className="no-composer">This run has ended, and its agent cannot resume.</p>;
  return (
    <form className="composer" onSubmit={send} onKeyDown={submitOnCtrlEnter}>
      <textarea
        ref={field}
        rows={1}
        aria-label="Message"
        placeholder={hasEnded ? "Say what to do next" : "Steer the agent"}
        value={text}
        onChange={({ target }) => draft.set(target.value)}
      />
      <Button kind="primary" type="submit" icon={ArrowUp} disabled={!canSend} title="Ctrl+Enter">
        {hasEnded ? "Resume" : "Send"}
      </Button>
    </form>
  );
}
