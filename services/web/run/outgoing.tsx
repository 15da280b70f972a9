import type { ReactNode } from "react";
import { forgetMessage, type Outgoing as Message, outbox } from "../api/outbox.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { messageDraft } from "./composer.js";

const stateWords: Record<Message["state"], string> = {
  sending: "Sending…",
  stored: "Stored until the agent can take it",
  queued: "Stored, and queued for the agent's next turn",
  failed: "Not delivered",
};

/** The messages of a run that its agent does not have yet. */
export function Outgoing({ sessionId }: { sessionId: string }): ReactNode {
  const messages = useStore(outbox).filter((message) => message.sessionId === sessionId);

  function takeBack({ id, text }: Message): void {
    const draft = messageDraft(sessionId);
    draft.set([text, draft.get()].filter(Boolean).join("\n\n"));
    forgetMessage(id);
  }

  return messages.map((message) => (
    <div key={message.id} className="said outgoing">
      <p className={message.problem ? "said-label red" : "said-label"} role="status">
        {[stateWords[message.state], message.problem].filter(Boolean).join(": ")}
      </p>
      <p className="plain-text">{message.text || "Continue"}</p>
      {message.state === "failed" && (
        <Button onClick={() => takeBack(message)}>Put it back in the box</Button>
      )}
    </div>
  ));
}
