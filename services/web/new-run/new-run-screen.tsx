import { type FormEvent, type ReactNode, useEffect } from "react";
import { local } from "../api/clients.js";
import { consoleFacts } from "../api/console-facts.js";
import { listAccounts, listProviders } from "../api/lists.js";
import { retrying } from "../api/repeat.js";
import { useAction } from "../api/use-action.js";
import { useLoad } from "../api/use-load.js";
import { navigate, runPath } from "../state/address.js";
import { randomId } from "../state/ids.js";
import { saved } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { submitOnCtrlEnter } from "../ui/keys.js";
import { Problem } from "../ui/states.js";
import { useTitle } from "../ui/title.js";
import { AgentFields, FleetAgentFields, usualAgent } from "./agent-fields.js";
import { FormContext, TextField } from "./fields.js";
import { blankForm, type Form, launchOf, refusedField } from "./form.js";
import { SettingFields } from "./setting-fields.js";

const remembered = saved<Partial<Form>>("new-run", {});

/** The id for the form as it stands. A second try, also after a reload, then starts no second run. */
const pendingId = saved("new-run.id", "", "tab");

/** A run that fails in its handshake has no prompt in its transcript. */
const lastPrompt = saved("new-run.prompt", "");

function change(news: Partial<Form>): void {
  remembered.set({ ...remembered.get(), ...news });
  pendingId.set("");
}

async function start(form: Form): Promise<void> {
  pendingId.set(pendingId.get() || randomId(5));
  const launch = { ...launchOf(form), sessionId: pendingId.get() };
  await retrying(() => local.startRun({ launch }));
  lastPrompt.set(form.prompt);
  change({ prompt: "" });
  if (location.pathname === "/new") navigate(runPath(launch.sessionId));
}

export default function NewRunScreen(): ReactNode {
  useTitle("New run");
  const facts = useStore(consoleFacts);
  const providers = useLoad(listProviders);
  const accounts = useLoad(listAccounts);
  const { run, isBusy, error } = useAction();
  const given = useStore(remembered);
  const agent = usualAgent(providers.data ?? [], facts?.demo === true);
  // An agent that has an account here is unlikely to have a login too.
  const account = accounts.data?.find(({ provider }) => provider === (given.agent ?? agent))?.slug ?? "";
  const form: Form = { ...blankForm, agent, account, worktree: facts?.inRepository, ...given };
  const earlierPrompt = useStore(lastPrompt);
  const refusal = error === undefined ? undefined : refusedField(error);

  useEffect(() => {
    const field = error === undefined ? "prompt" : refusedField(error)?.field;
    if (field) document.getElementById(field)?.focus();
  }, [error]);

  function submit(event: FormEvent): void {
    event.preventDefault();
    void run(() => start(form));
  }

  return (
    <div className="scroller">
      <form className="column reading page" onSubmit={submit} onKeyDown={submitOnCtrlEnter}>
        <header className="screen-head">
          <h1>New run</h1>
          {form.prompt === "" && earlierPrompt !== "" && (
            <Button onClick={() => change({ prompt: earlierPrompt })}>Use the last prompt</Button>
          )}
        </header>
        <FormContext value={{ form, change, refusal }}>
          <div className="stack loose">
            <TextField name="prompt" label="Prompt" rows={4} placeholder="What should the agent do?" />
            <div className="field-row">
              {facts?.fleet ? (
                <FleetAgentFields />
              ) : (
                <AgentFields providers={providers.data} accounts={accounts.data} />
              )}
              <TextField name="model" label="Model" placeholder="Default" />
            </div>
            <Problem error={providers.error ?? accounts.error} />
            <SettingFields usualFolder={facts?.folder} />
          </div>
        </FormContext>
        <footer className="form-foot">
          {!refusal && <Problem error={error} />}
          <Button kind="primary" type="submit" aria-disabled={isBusy} title="Ctrl+Enter">
            {isBusy ? "Starting…" : "Start the run"}
          </Button>
        </footer>
      </form>
    </div>
  );
}
