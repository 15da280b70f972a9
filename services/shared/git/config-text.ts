/** Settings by their full names, as the text of a git config file. */
export function configText(settings: Record<string, string>): string {
  const entries = Object.entries(settings).map(([name, value]) => {
    const [section, ...parts] = name.split(".");
    const key = parts.pop();
    const subsection = parts.length > 0 ? ` ${quoted(parts.join("."))}` : "";
    return `[${section}${subsection}]\n\t${key} = ${quoted(value)}\n`;
  });
  return entries.join("");
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** The output of `git config -z --get-regexp`. Of two values for a name the later stands. */
export function parseSettings(output: string): Record<string, string> {
  const entries = output.split("\0").slice(0, -1);
  return Object.fromEntries(
    entries.map((entry) => {
      const [key, ...value] = entry.split("\n");
      return [key, value.length === 0 ? "true" : value.join("\n")];
    }),
  );
}

/** A remote's address without the token or password that it may hold. */
export function withoutLogin(address: string): string {
  return address.replace(/^(https?:\/\/)[^/]*@/i, "$1");
}
