import type { Logger } from "pino";
import { CauseSchema, Outcome, OutcomeSchema } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Clock } from "../../shared/base/clock.js";
import { enumName } from "../../shared/base/plain/enums.js";
import type { Accounts } from "../accounts/accounts.js";
import type { Prices } from "../prices/prices.js";
import type { RunUser } from "../run-user/run-user.js";
import { judgeAttempt } from "../session/outcome.js";
import { liveAttempt } from "../session/queries.js";
import { resetOf } from "../session/spillover.js";
import type { Attempt, State } from "../session/state.js";
import type { Sessions } from "../store/sessions.js";
import { saveResultOf } from "../worktrees/session-result.js";
import { explainLostGuest } from "./guest-end.js";
import type { Hosts } from "./hosts.js";
import type { Launchers } from "./launcher.js";
import { clearSandbox, sandboxProcesses } from "./sandbox-end.js";
import { takeSpool } from "./spool.js";

export interface EndOptions {
  sessions: Sessions;
  accounts: Accounts;
  hosts: Hosts;
  launchers: Launchers;
  prices: Prices;
  runUser: RunUser;
  clock: Clock;
  log: Logger;
}

/**
 * The only way in which an attempt ends, once its host has gone or is given up. The slow steps hold no lock.
 * Each can be repeated, so after a crash or a full disk the whole is simply done again.
 */
export async function sweepAndEnd(options: EndOptions, sessionId: string, attempt: Attempt): Promise<void> {
  const { sessions, accounts, hosts, launchers, clock, log } = options;
  const host = hosts.bySession.get(sessionId);
  const original = hosts.originalOf(attempt);
  const { number } = attempt.start;
  const hasSandbox = (await sessions.read(sessionId)).state.settings.sandbox && !original;
  const search = attempt.report === undefined || attempt.report.hasSurvivors === true;
  const more = hasSandbox && search ? await sandboxProcesses(options, sessionId, number) : [];
  const killed = host && (await launchers.of(host).kill(host, { search, more }));
  const spoolProblem = attempt.report ? undefined : await takeSpool(options, sessionId, attempt);
  const guestLoss = host?.guest && (await explainLostGuest(sessions, host));

  const sandboxNotes = hasSandbox || host?.guest ? await clearSandbox(options, sessionId, number) : [];
  const worktree = await saveResultOf(options, sessionId, { isEnding: true });
  const givenUp = original
    ? `this is a copy of ${original}, whose service has the host`
    : (spoolProblem ?? guestLoss ?? host?.givenUp);

  const { attempt: ended } = await sessions.change(sessionId, async (session) => {
    await markLimitedAccount(options, session.state);
    while (liveAttempt(session.state)) {
      await session.execute({
        is: "endAttempt",
        accounts: accounts.limited(),
        nowMs: clock.now(),
        worktree,
        cleanupNotes: [...(killed?.notes ?? []), ...sandboxNotes],
        givenUp,
        remains: killed?.remains,
      });
    }
    hosts.bySession.delete(sessionId);
    return session.state;
  });
  const cause = enumName(CauseSchema, ended?.end?.cause ?? 0);
  const outcome = enumName(OutcomeSchema, ended?.end?.outcome ?? 0);
  const level = outcome === "failed" ? "warn" : "info";
  log[level]({ session_id: sessionId, attempt: number, outcome, cause }, "attempt ended");
}

async function markLimitedAccount(
  { accounts, clock }: Pick<EndOptions, "accounts" | "clock">,
  state: State,
): Promise<void> {
  const attempt = liveAttempt(state);
  const slug = attempt?.start.accountSlug;
  if (attempt === undefined || slug === undefined || judgeAttempt(state, attempt).outcome !== Outcome.LIMITED)
    return;
  const { untilMs, known } = resetOf(state, clock.now());
  await accounts.markLimited(slug, untilMs, known);
}
