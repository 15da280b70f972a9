import { structuredPatch } from "diff";
import { type Diff, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { inert } from "../../shared/base/terminal-text.js";
import type { Item } from "../../shared/events/item.js";
import { shortPath } from "../../shared/wording/short-path.js";
import type { Look, Tone } from "../render/style.js";
import { counted } from "../render/words.js";
import { cutShort, endWords, excerptOf } from "./command.js";

/** A terminal shows this many lines of one file's diff. */
const shownLines = 80;

/** Comparing costs the square of this. Past it, the file shows as replaced. */
const maxEditLength = 2000;

const tones: Record<string, Tone> = { "+": "green", "-": "red" };

export function fileChangeLines(change: Item, cwd: string, look: Look): string[] {
  const { paint } = look;
  const { status, capped } = change;
  const verb = change.toolKind === "delete" || change.toolKind === "move" ? `${change.toolKind} ` : "";
  const heading = (path: string): string =>
    `${paint("cyan", "±")} ${verb}${paint("bold", shortPath(path, cwd))}`;
  const diffed = new Set(change.diffs.map(({ path }) => path));
  const undiffed = change.paths.filter((path) => !diffed.has(path));
  const lines = [
    ...change.diffs.flatMap((diff) => diffLines(diff, heading(diff.path), look)),
    ...undiffed.map(heading),
  ];
  if (lines.length === 0) lines.push(heading("(a file)"));
  if (capped.has("diffs") || capped.has("paths")) lines.push(cutShort("The change", look));
  if (status === EventStatus.COMPLETED) return lines;
  return [...lines, ...excerptOf(change.text, look), paint("red", `  ✗ ${endWords[status]}`)];
}

function diffLines({ oldText, newText = "" }: Diff, heading: string, { paint, columns }: Look): string[] {
  const lines = changedLines(oldText ?? "", newText);
  const count = (sign: string): string =>
    paint(tones[sign] ?? "plain", `${sign}${lines.filter((line) => line.startsWith(sign)).length}`);
  const shown = columns === undefined ? lines : lines.slice(0, shownLines);
  const hidden = lines.length - shown.length;
  return [
    `${heading}  ${count("+")} ${count("-")}${oldText === undefined ? paint("dim", " (new)") : ""}`,
    ...shown.map((line) => {
      const sign = line.charAt(0);
      return `  ${paint(tones[sign] ?? "dim", `${sign} ${inert(line.slice(1))}`.trimEnd())}`;
    }),
    ...(hidden > 0 ? [paint("dim", `  ⋮ ${counted(hidden, "more line")}`)] : []),
  ];
}

/** Each starts with its sign. There are no line numbers, since an agent may give only a fragment. */
function changedLines(oldText: string, newText: string): string[] {
  if (oldText === "") return signed("+", newText);
  const patch = structuredPatch("", "", oldText, newText, "", "", { context: 2, maxEditLength });
  if (patch === undefined) return [...signed("-", oldText), ...signed("+", newText)];
  return patch.hunks.flatMap(({ lines }, index) => [
    ...(index > 0 ? ["⋮"] : []),
    ...lines.filter((line) => !line.startsWith("\\")),
  ]);
}

function signed(sign: string, text: string): string[] {
  return text === ""
    ? []
    : text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => sign + line);
}
