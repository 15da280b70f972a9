import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

interface ButtonProps extends ComponentProps<"button"> {
  kind?: "primary" | "plain" | "quiet" | "danger";
  icon?: LucideIcon;
}

export function Button({ kind = "plain", icon: Icon, children, ...props }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${kind}`} {...props}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ComponentProps<"button"> {
  icon: LucideIcon;
  label: string;
}

export function IconButton({ icon: Icon, label, ...props }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="button quiet icon" aria-label={label} title={label} {...props}>
      <Icon aria-hidden />
    </button>
  );
}

interface SegmentsProps<T extends string> {
  label: string;
  /** The words for each value. */
  choices: Record<T, string>;
  value: T;
  onChange(value: T): void;
}

/** A choice of one among a few. */
export function Segments<T extends string>({ label, choices, value, onChange }: SegmentsProps<T>): ReactNode {
  return (
    <fieldset className="segments" aria-label={label}>
      {(Object.keys(choices) as T[]).map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {choices[choice]}
        </button>
      ))}
    </fieldset>
  );
}
