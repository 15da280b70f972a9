import { type ReactNode, useMemo, useState } from "react";
import { limits } from "../../shared/base/limits.js";
import { counted } from "../../shared/wording/figures.js";
import { ansiTokens, settledLines } from "./ansi.js";
import { Tokens } from "./tokens.js";

const lastLines = 12;
const lastLength = 4000;

/** A program's output: its end, and the rest on request. */
export function Output({ text, isWhole = false }: { text: string; isWhole?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const lines = useMemo(() => settledLines(text), [text]);
  if (text.trim() === "") return null;
  const all = lines.join("\n");
  const shown = isOpen || isWhole ? all : lines.slice(-lastLines).join("\n").slice(-lastLength);
  const tokens = ansiTokens(shown);
  return (
    <div className="output">
      {(isOpen || shown !== all) && (
        <button type="button" className="unfold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show only the end" : `Show all ${counted(lines.length, "line")}`}
        </button>
      )}
      <pre>
        {shown.length > limits.consoleStyledLength ? (
          tokens.map((token) => token.text).join("")
        ) : (
          <Tokens tokens={tokens} />
        )}
      </pre>
    </div>
  );
}
