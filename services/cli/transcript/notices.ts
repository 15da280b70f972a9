import {
  CauseSchema,
  ErrorClassSchema,
  type Event,
  EventStatus,
  Next,
  OutcomeSchema,
  type Plan,
  type SessionEnd,
  type SessionStart,
  TurnOrigin,
  TurnOriginSchema,
} from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Item } from "../../shared/events/item.js";
import { isWarning } from "../../shared/events/warnings.js";
import { networkSentence } from "../../shared/sandbox/network-wording.js";
import { stepsToShow } from "../../shared/wording/plan-steps.js";
import { shortPath } from "../../shared/wording/short-path.js";
import { parkedFor } from "../render/ending.js";
import { setText } from "../render/page.js";
import type { Look, Tone } from "../render/style.js";
import { counted, dotted, moment, nameOf, oneLine, shorten } from "../render/words.js";
import { cutShort, endWords, excerptOf } from "./command.js";

/** A terminal shows this many lines of a prompt. */
const promptLinesShown = 8;

/** The lines of an event that stands alone. None for one that a reader need not see. */
export function noticeLines(event: Event, look: Look): string[] {
  const { data, status } = event;
  const say = (marker: string, tone: Tone, text: string): string[] =>
    setText(text, { marker: `${look.paint(tone, marker)} `, margin: "  ", tone, wrap: true }, look);
  switch (data.case) {
    case "sessionStart":
      return startLines(event, data.value, look);
    case "turnStart": {
      const { origin, prompt } = data.value;
      if (origin === TurnOrigin.LAUNCH) return promptLines(prompt, "", look);
      // The rest repeats the check, which stands right above.
      if (origin === TurnOrigin.VERIFY) return say("›", "dim", "verify: the failure goes back to the agent");
      const own = origin === TurnOrigin.NUDGE || origin === TurnOrigin.ANSWER;
      const name = nameOf(TurnOriginSchema, origin);
      return own ? say("›", "dim", `${name}: ${prompt}`) : promptLines(prompt, `${name}: `, look);
    }
    case "userMessage":
      return promptLines(data.value.text, "steer: ", look);
    case "rateLimit": {
      const { accountSlug, window, resetsAt } = data.value;
      const reset = resetsAt ? `resets at ${moment(resetsAt)}` : "the reset time is unknown";
      return say(
        "!",
        "yellow",
        dotted(`Usage limit${accountSlug ? ` on ${accountSlug}` : ""}`, window, reset),
      );
    }
    case "error":
      if (isWarning(data.value.reason)) return say("!", "yellow", data.value.message);
      return say("✗", "red", `${nameOf(ErrorClassSchema, data.value.class)} error: ${data.value.message}`);
    case "network": {
      const sentence = networkSentence(data.value);
      return status === EventStatus.COMPLETED ? say("⇄", "dim", sentence) : say("!", "yellow", sentence);
    }
    case "turnEnd": {
      const { stopReason = "end_turn" } = data.value;
      if (stopReason !== "end_turn") return say("■", "yellow", `The turn stopped: ${stopReason}`);
      return status === EventStatus.COMPLETED ? [] : say("■", "yellow", "The turn did not finish");
    }
    case "sessionEnd":
      return say("■", "dim", attemptEnd(event.attempt, data.value));
    case "unknownKind":
      return say("?", "dim", "An event of a newer kind, which the service could not read");
    default:
      return [];
  }
}

function startLines(event: Event, start: SessionStart, { paint }: Look): string[] {
  const facts = dotted(
    event.provider,
    start.model,
    `session ${event.sessionId}`,
    event.attempt > 1 && `attempt ${event.attempt}`,
    start.accountSlug && `account ${start.accountSlug}`,
    start.sandbox && (start.sandbox.readOnly ? "in a read-only sandbox" : "in a sandbox"),
  );
  const warning = start.keyInEnv ? [paint("yellow", "! A model key is in the agent's environment")] : [];
  const notes = (start.sandbox?.notes ?? []).map((note) => paint("dim", oneLine(note)));
  return [paint("dim", oneLine(facts)), ...notes, ...warning];
}

function promptLines(prompt: string, label: string, look: Look): string[] {
  const marker = `${look.paint("cyan", "›")} ${look.paint("dim", label)}`;
  const lines = setText(prompt, { marker, margin: "  ", tone: "bold", wrap: true }, look);
  const hidden = look.columns === undefined ? 0 : lines.length - promptLinesShown;
  if (hidden <= 1) return lines;
  return [...lines.slice(0, promptLinesShown), look.paint("dim", `  ⋮ ${counted(hidden, "more line")}`)];
}

function attemptEnd(attempt: number, { outcome, cause, message, next }: SessionEnd): string {
  if (next === Next.WAITING)
    return "The run has given up its slot while it waits. An answer or a steer resumes it.";
  const result = `Attempt ${attempt} ended: ${nameOf(OutcomeSchema, outcome)} (${nameOf(CauseSchema, cause)})`;
  return dotted(result, message, next === Next.PARKED && `parked ${parkedFor({ outcome })}`);
}

export function planLines(plan: Plan, earlier: Plan | undefined, look: Look): string[] {
  const { paint } = look;
  const shown = stepsToShow(plan, earlier);
  if (shown.length === 0) return [];
  const done = plan.entries.filter(({ status }) => status === "completed").length;
  const lines = shown.flatMap(({ content, status }) => {
    const [mark, tone] = stepStyles.get(status) ?? ["○", "plain"];
    const setting = { marker: `  ${paint(tone, mark)} `, margin: "    ", tone: "plain", wrap: true } as const;
    return setText(content, setting, look);
  });
  return [
    `${paint("cyan", "≡")} ${paint("bold", "Plan")} ${paint("dim", `${done}/${plan.entries.length}`)}`,
    ...lines,
  ];
}

const stepStyles = new Map<string, [string, Tone]>([
  ["completed", ["✓", "green"]],
  ["in_progress", ["▸", "cyan"]],
]);

/** A tool is one line. What it returned is for the agent, and shows only if it failed. */
export function toolLines(tool: Item, cwd: string, look: Look): string[] {
  const { paint, columns = Number.POSITIVE_INFINITY } = look;
  const { status, capped } = tool;
  const title = oneLine(tool.title || tool.name || "(a tool)");
  // Searching all of a huge title for each of many paths would take for ever.
  const titleStart = title.slice(0, 4096);
  const paths = tool.paths.map((path) => shortPath(path, cwd)).filter((path) => !titleStart.includes(path));
  const line = `${paint("cyan", "→")} ${shorten([title, ...paths].join("  "), columns - 14)}`;
  const omission = capped.has("title") || capped.has("paths") ? [cutShort("The call", look)] : [];
  if (status === EventStatus.COMPLETED) return [line, ...omission];
  return [
    `${line} ${paint(status === EventStatus.IN_PROGRESS ? "dim" : "red", `(${endWords[status]})`)}`,
    ...omission,
    ...excerptOf(tool.text, look),
  ];
}
