import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { checksWords, landedWord, stateOf } from "../../shared/wording/standing.js";
import { changedLines } from "./result.js";
import type { Look } from "./style.js";
import { table } from "./table.js";
import { totalTokens } from "./usage.js";
import { figure, oneLine, span } from "./words.js";

export { checksWords, landedWord, stateOf } from "../../shared/wording/standing.js";

/** A watcher hears only of changes of state, so to it a busy session would look silent: it takes `withActivity: false`. */
export function sessionTable(sessions: Session[], look: Look, { withActivity = true } = {}): string[] {
  const inFleet = sessions.some(({ node }) => node !== undefined);
  const hasSandbox = sessions.some(({ sandbox }) => sandbox);
  const hasChecks = sessions.some(checksWords);
  const hasChanges = sessions.some(changeWords);
  const rows = sessions.map((session) => {
    const tokens = totalTokens(session.usage);
    return [
      session.sessionId,
      stateOf(session),
      ...(inFleet ? [session.node ?? "-"] : []),
      session.provider ?? "-",
      ...(hasSandbox ? [session.sandbox ? "yes" : "no"] : []),
      ...(hasChecks ? [checksWords(session) ?? "-"] : []),
      ...(hasChanges ? [changeWords(session) ?? "-"] : []),
      session.createdAt ? span(Date.now() - timestampMs(session.createdAt)) : "-",
      ...(withActivity ? [lastActivity(session)] : []),
      tokens === undefined ? "-" : figure(tokens),
      session.title ?? "",
    ];
  });
  const names = [
    "SESSION",
    "STATE",
    ...(inFleet ? ["NODE"] : []),
    "AGENT",
    ...(hasSandbox ? ["SANDBOX"] : []),
    ...(hasChecks ? ["CHECKS"] : []),
    ...(hasChanges ? ["CHANGES"] : []),
  ].map((title) => ({ title }));
  const figures = ["AGE", ...(withActivity ? ["ACTIVE"] : []), "TOKENS"].map((title) => ({
    title,
    align: "right" as const,
  }));
  return table([...names, ...figures, { title: "PROMPT" }], rows, look);
}

function changeWords({ stat, landing }: Session): string | undefined {
  if (!stat?.files) return undefined;
  return landing ? `${changedLines(stat)} ${landedWord(landing)}` : changedLines(stat);
}

function lastActivity({ updatedAt }: Session): string {
  return updatedAt ? `${span(Date.now() - timestampMs(updatedAt))} ago` : "-";
}

/** One line of a log of changes. */
export function sessionChange(session: Session, { paint }: Look): string {
  const { text, tone } = stateOf(session);
  return `${oneLine(session.sessionId)}  ${paint(tone, text)}  ${oneLine(session.title ?? "")}`.trimEnd();
}
