import { memo, type ReactNode } from "react";
import { Tokens } from "../text/tokens.js";
import type { Hunk, Line } from "./hunks.js";
import { tokensOf } from "./line-tokens.js";

const signs = { added: "+", removed: "−", same: " " };

interface LineCodeProps {
  line: Line;
  hunk: Hunk;
  path: string;
}

/** A line's sign and its code. */
export const LineCode = memo(function LineCode({ line, hunk, path }: LineCodeProps): ReactNode {
  return (
    <>
      <span className="sign">{signs[line.kind]}</span>
      <code>
        <Tokens tokens={tokensOf(line, hunk, path)} />
        {line.lacksNewline && <span className="no-newline"> no newline</span>}
      </code>
    </>
  );
});
