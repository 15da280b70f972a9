import { type ReactNode, use } from "react";
import { CheckField, FormContext, TextField } from "./fields.js";

export function SettingFields({ usualFolder }: { usualFolder?: string }): ReactNode {
  const { form } = use(FormContext);
  return (
    <>
      <Section title="Where it works">
        <TextField name="folder" label="Folder" placeholder={usualFolder} isCode />
        <CheckField
          name="worktree"
          label="In a worktree of its own"
          hint="Your checkout stays as it is, and you get a diff to review and land."
        />
        <CheckField
          name="sandbox"
          label="In a sandbox"
          hint="It can change only its folder, and reach only the hosts that you allow."
        />
        {form.sandbox && (
          <div className="stack indented">
            <TextField
              name="hosts"
              label="Allowed hosts"
              placeholder="npm  api.example.com  *.example.org"
              isCode
              hint="Names, addresses or presets, with spaces between them."
            />
            <CheckField name="askForHosts" label="Ask me about any other host" />
          </div>
        )}
      </Section>
      <Section title="When it is done">
        <TextField
          name="checks"
          label="Checks"
          rows={1}
          placeholder="npm test"
          isCode
          hint="One command on each line. A failure goes back to the agent."
        />
        <CheckField name="gate" label="Wait for my approval" />
        <CheckField name="interactive" label="Stay open for my messages" />
      </Section>
      <Section title="Budget">
        <div className="field-row">
          <TextField name="maxCost" label="Cost in dollars" placeholder="No limit" />
          <TextField name="maxTokens" label="Tokens" placeholder="No limit" />
          <TextField name="timeout" label="Working time" placeholder="Such as 1h30m" />
        </div>
      </Section>
      <Section title="To find it again">
        <TextField name="labels" label="Labels" placeholder="team=web" isCode />
      </Section>
    </>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="form-section">
      <h2>{title}</h2>
      <div className="stack">{children}</div>
    </section>
  );
}
