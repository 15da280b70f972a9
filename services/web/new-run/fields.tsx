import { createContext, type ReactNode, use } from "react";
import { Problem } from "../ui/states.js";
import type { FieldName, Form } from "./form.js";

export interface FormState {
  form: Form;
  change(news: Partial<Form>): void;
  refusal?: { field: FieldName; problem: string };
}

export const FormContext = createContext(undefined as unknown as FormState);

interface FieldProps {
  name: FieldName;
  label: string;
  hint?: string;
}

/** The attributes that tie a control to its label, and what stands under it. */
function useField({ name, hint }: FieldProps): FormState & { control: object; below: ReactNode } {
  const state = use(FormContext);
  const problem = state.refusal?.field === name ? state.refusal.problem : undefined;
  const belowId = `${name}-below`;
  const control = { id: name, "aria-invalid": problem !== undefined, "aria-describedby": belowId };
  const below = (
    <div id={belowId} className="hint">
      {problem === undefined ? hint : <Problem error={problem} />}
    </div>
  );
  return { ...state, control, below };
}

export function TextField(
  props: FieldProps & { placeholder?: string; rows?: number; isCode?: boolean },
): ReactNode {
  const { name, label, placeholder, rows, isCode } = props;
  const { form, change, control, below } = useField(props);
  const Control = rows ? "textarea" : "input";
  return (
    <div className="field">
      <label htmlFor={name}>{label}</label>
      <Control
        {...{ ...control, placeholder, rows }}
        className={isCode ? "code" : undefined}
        spellCheck={name === "prompt"}
        value={String(form[name])}
        onChange={({ target }) => change({ [name]: target.value })}
      />
      {below}
    </div>
  );
}

export function SelectField(props: FieldProps & { choices: [value: string, label: string][] }): ReactNode {
  const { name, label, choices } = props;
  const { form, change, control, below } = useField(props);
  const value = String(form[name]);
  return (
    <div className="field">
      <label htmlFor={name}>{label}</label>
      <select {...control} value={value} onChange={({ target }) => change({ [name]: target.value })}>
        {/* One that is remembered may be gone, and is then refused by name. */}
        {[...new Map([[value, value], ...choices])].sort().map(([choice, words]) => (
          <option key={choice} value={choice}>
            {words}
          </option>
        ))}
      </select>
      {below}
    </div>
  );
}

export function CheckField(props: FieldProps): ReactNode {
  const { name, label } = props;
  const { form, change, control, below } = useField(props);
  return (
    <div className="check-field">
      <input
        type="checkbox"
        {...control}
        checked={form[name] === true}
        onChange={({ target }) => change({ [name]: target.checked })}
      />
      <label htmlFor={name}>{label}</label>
      {below}
    </div>
  );
}
