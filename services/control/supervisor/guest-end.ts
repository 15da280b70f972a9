// What a session is told when its launcher ends and its host has not reported.
import { create } from "@bufbuild/protobuf";
import { Cause } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { ExitReportSchema } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { withoutSecrets } from "../../shared/launch/passed-secrets.js";
import { lastWordsOf, launcherLogName, tailOf } from "../guests/launcher-log.js";
import { withoutKeys } from "../session/key-traces.js";
import { isCloseRequested, liveAttempt } from "../session/queries.js";
import { sessionSecrets } from "../store/session-secrets.js";
import type { Sessions } from "../store/sessions.js";
import type { Host } from "./hosts.js";

/**
 * An attempt whose host never attached gets a report with what the launcher has printed. For one that lost its host
 * later, it gives the sentence that says so.
 */
export function explainLostGuest(sessions: Sessions, host: Host): Promise<string | undefined> {
  const { sessionId, guest, givenUp, exit = "ended" } = host;
  return sessions.change(sessionId, async (session) => {
    const { state } = session;
    const attempt = liveAttempt(state);
    if (guest === undefined || attempt === undefined || attempt.report) return undefined;
    const printed = await tailOf(sessions.folders.pathOf(sessionId, launcherLogName));
    const stderrTail = withoutKeys(state, withoutSecrets(await sessionSecrets(sessions, state), printed));
    const withWords = (sentence: string): string =>
      stderrTail ? `${sentence}: ${lastWordsOf(stderrTail)}` : sentence;
    if (attempt.fence !== undefined)
      return givenUp ?? withWords(`${guest.title} ${exit}, and its host gave no report`);

    const report = isCloseRequested(state)
      ? { cause: Cause.CLOSED }
      : {
          cause: Cause.LAUNCH_ERROR,
          message: withWords(givenUp ?? `${guest.title} ${exit} before its host attached`),
        };
    await session.execute({
      is: "reportExit",
      report: create(ExitReportSchema, { ...report, stderrTail: stderrTail || undefined }),
    });
    return undefined;
  });
}
