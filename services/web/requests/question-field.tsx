import { type ReactNode, useId } from "react";
import { type Question, ValueType } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { visibleProse } from "../../shared/base/visible-text.js";
import { wordingOf } from "../../shared/events/wording.js";
import { Problem } from "../ui/states.js";
import { choicesOf, type Given, takesText } from "./answers.js";

interface QuestionFieldProps {
  question: Question;
  given: Given;
  onChange(given: Given): void;
  problem?: string;
}

export function QuestionField({ question, given, onChange, problem }: QuestionFieldProps): ReactNode {
  const name = useId();
  const { multiSelect, valueType } = question;
  const choices = choicesOf(question);
  const wording = visibleProse(wordingOf(question));
  const isOverruled = !multiSelect && given.typed.trim() !== "";

  function choose(value: string, isOn: boolean): void {
    const others = multiSelect ? given.chosen.filter((other) => other !== value) : [];
    onChange({ chosen: isOn ? [...others, value] : others, typed: multiSelect ? given.typed : "" });
  }

  const text = {
    "aria-label": choices.length > 0 ? "Your own words" : wording,
    "aria-invalid": problem !== undefined,
    placeholder: choices.length > 0 ? "Or your own words" : multiSelect ? "One on each line" : undefined,
    value: given.typed,
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...given, typed: target.value }),
  };
  return (
    <fieldset className="question">
      <legend>{wording}</legend>
      {choices.map(({ value, label, description }) => (
        <label key={value} className="choice">
          <input
            type={multiSelect ? "checkbox" : "radio"}
            name={name}
            checked={given.chosen.includes(value) && !isOverruled}
            onChange={({ target }) => choose(value, target.checked)}
          />
          <span>
            {visibleProse(label)} {description && <span className="grey">{visibleProse(description)}</span>}
          </span>
        </label>
      ))}
      {takesText(question) &&
        (valueType > ValueType.STRING && !multiSelect ? (
          <input inputMode="decimal" {...text} />
        ) : (
          <textarea rows={1} {...text} />
        ))}
      <Problem error={problem} />
    </fieldset>
  );
}
