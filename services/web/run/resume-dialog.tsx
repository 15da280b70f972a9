import { type FormEvent, type ReactNode, useState } from "react";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { local } from "../api/clients.js";
import { retrying } from "../api/repeat.js";
import { useAction } from "../api/use-action.js";
import { FormContext, TextField } from "../new-run/fields.js";
import { blankForm, type Form, launchOf, refusedField } from "../new-run/form.js";
import { randomId } from "../state/ids.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { Problem } from "../ui/states.js";
import { messageDraft } from "./composer.js";

const fields: ReadonlySet<unknown> = new Set([
  "prompt",
  "maxCost",
  "maxTokens",
  "timeout",
  "account",
  "hosts",
]);

/** Resumes a run past what stopped it: its budget, its account's limit, or a refused host. */
export function ResumeDialog({ session, onClose }: { session: Session; onClose(): void }): ReactNode {
  const { sessionId, sandbox } = session;
  const draft = messageDraft(sessionId);
  const [{ given, resumeId }, setGiven] = useState({ given: {}, resumeId: randomId(8) });
  const form: Form = { ...blankForm, ...given, sandbox, prompt: useStore(draft) };
  const { run, isBusy, error } = useAction();
  const refused = error === undefined ? undefined : refusedField(error);
  const refusal = fields.has(refused?.field) ? refused : undefined;

  function change(news: Partial<Form>): void {
    if (news.prompt !== undefined) draft.set(news.prompt);
    setGiven({ given: { ...given, ...news }, resumeId: randomId(8) });
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    void run(async () => {
      const { prompt, accounts, limits, allowHost } = launchOf(form);
      await retrying(() =>
        local.resumeRun({ sessionId, resumeId, prompt, changes: { accounts, limits, allowHost } }),
      );
      draft.set("");
      onClose();
    });
  }

  return (
    <Dialog title="Resume with changes" onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <FormContext value={{ form, change, refusal }}>
          <TextField name="prompt" label="What to do next" rows={2} placeholder="Continue" />
          <div className="field-row">
            <TextField name="maxCost" label="Cost in dollars" placeholder="As before" />
            <TextField name="maxTokens" label="Tokens" placeholder="As before" />
            <TextField name="timeout" label="Working time" placeholder="As before" />
          </div>
          <p className="hint">A budget counts what earlier attempts have used.</p>
          <TextField name="account" label="Account" placeholder={session.accountSlug ?? "As before"} />
          {sandbox && <TextField name="hosts" label="More allowed hosts" isCode />}
        </FormContext>
        {!refusal && <Problem error={error} />}
        <div className="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" aria-disabled={isBusy}>
            Resume the run
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
