import type { ReactNode } from "react";
import type { Token } from "./highlight.js";

export function Tokens({ tokens }: { tokens: Token[] }): ReactNode {
  return tokens.map(({ text, className }, at) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a token has no identity but its place
    <span key={at} className={className}>
      {text}
    </span>
  ));
}
