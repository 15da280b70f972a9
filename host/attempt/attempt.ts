import { create } from "@bufbuild/protobuf";
import type { Logger } from "pino";
import { Cause } from "../../gen/jaah/runtime/v1/event_pb.js";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponse } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { profileFor } from "../../services/shared/agents/registry.js";
import type { Clock } from "../../services/shared/base/clock.js";
import { createRedactor } from "../../services/shared/base/redaction.js";
import { secretsIn } from "../../services/shared/launch/passed-secrets.js";
import { ownAttemptCgroup } from "../../services/shared/linux/cgroup-attempt.js";
import { countCallsInFlight } from "../link/calls-in-flight.js";
import { createHeldRequests } from "../link/held-requests.js";
import { deliverReport } from "../link/report.js";
import type { ServiceLink } from "../link/service-link.js";
import { createControl } from "../mcp/control.js";
import { runEnvironment } from "../process/agent-plan.js";
import { watchBackgroundCommands } from "../process/background-commands.js";
import { createKeyScan } from "../process/key-scan.js";
import { onMachine } from "../process/place.js";
import { hasLiveDescendants } from "../process/reaper.js";
import { createAllowances } from "./allowances.js";
import { createBackpressure } from "./backpressure.js";
import { createBudget } from "./budget.js";
import { createChecks } from "./checks.js";
import { type AttemptDriver, driveAttempt } from "./driver.js";
import { openEventPath } from "./event-path.js";
import { exitReportOf } from "./exit-report.js";
import { ignoredServerNotes } from "./ignored-servers.js";
import { launchAgent } from "./launch-agent.js";
import { watchModelCalls } from "./model-calls.js";
import { trackRefusedRequests } from "./refused-requests.js";
import { watchResources } from "./resource-watch.js";
import type { AttemptEnding } from "./state-types.js";
import { taskCompleterFor, unlistedToolsNotes } from "./task-tools.js";

export interface AttemptOptions {
  clock: Clock;
  log: Logger;
  link: ServiceLink;
  attachment: HostAttachResponse;
  /** Aborts, with the signal's name as its reason, when the host is told to close. */
  signalled: AbortSignal;
}

/** Runs one attempt. It resolves when the agent and all below it are dead, and the report is safe. */
export async function runAttempt({ clock, log, link, attachment, signalled }: AttemptOptions): Promise<void> {
  const { launch = create(LaunchSchema), spent, attempt } = attachment;
  const profile = profileFor(launch.provider, attachment.customProfile);
  const stop = (cause: Cause, message?: string): void => driver.feed({ is: "stop", cause, message });

  const redactor = createRedactor();
  for (const secret of secretsIn(attachment.passedEnv, launch.mcpServers)) redactor.learn(secret);
  /** The self-check looks for the account's key alone: passed secrets are in the environment on purpose. */
  const keyFinder = createRedactor();
  const backpressure = createBackpressure(clock);
  const background = watchBackgroundCommands(redactor, launch.mcpServers);
  const budget = createBudget({
    clock,
    budgets: launch.limits,
    spent,
    reports: profile.reports,
    flushed: () => outbox.flushed(),
    isInTurn: () => driver.stage().is === "turn",
    stop: (message) => stop(Cause.BUDGET, message),
  });
  const { normaliser, outbox, losses, hasWorked } = openEventPath({
    clock,
    log,
    link,
    attachment,
    redactor,
    backpressure,
    stop,
    budget,
    costGoesOn: profile.reports.cost === true,
    onCommand(command: string | undefined, isRunning: boolean): void {
      background.onCommand(command);
      if (isRunning) keyScan.soon();
    },
  });
  const refused = trackRefusedRequests(normaliser);
  const calls = countCallsInFlight((full) => backpressure.set("calls", full && !driver.isOver()));
  const keyScan = createKeyScan({
    clock,
    redactor: keyFinder,
    placeholders: profile.placeholders,
    onFailure: normaliser.fail,
  });
  const held = createHeldRequests({
    link,
    outbox,
    calls,
    redactor,
    attempt,
    onCount: (count) => driver.feed({ is: "held", count }),
  });
  const allowances = createAllowances();
  const cgroup = ownAttemptCgroup(link.sessionId, attempt);
  const resources = watchResources({
    clock,
    cgroup,
    given: launch.limits,
    warn: normaliser.warnOfResources,
    waitsFor(): "person" | "model" | undefined {
      const stage = driver.stage().is;
      if (stage === "waiting") return "person";
      return stage === "turn" && !normaliser.hasOpenItems() ? "model" : undefined;
    },
  });
  const sandboxOptions = {
    clock,
    cgroup,
    launch,
    attachment,
    profile,
    normaliser,
    held,
    takeLateAnswer: allowances.takeHostAnswer,
    runtimeSocket: link.socketPath,
  };
  const place = launch.sandbox
    ? (await import("../sandbox/sandbox.js")).createSandbox(sandboxOptions)
    : onMachine(cgroup);
  const control = createControl({
    clock,
    runtimeSocket: link.socketPath,
    workDir: attachment.workDir,
    loopback: place.loopbackOf("control"),
    isSandboxed: launch.sandbox,
    attempt,
    callVerb: link.callAgentVerb,
    hasResultSchema: launch.resultSchema !== undefined,
  });
  const modelCalls = watchModelCalls({
    clock,
    normaliser,
    budget,
    isTraced: attachment.trace?.exported,
    isWorking: () => driver.isWorking(),
    isOver: () => driver.isOver(),
    onProgress: () => driver.onActivity(),
    onLimit: () => stop(Cause.USAGE_LIMIT),
  });
  const env = runEnvironment(attachment, launch);
  const checks = createChecks({ clock, launch, place, env, redactor, normaliser, backpressure });
  const reopening = attachment.reopenSessionRef !== undefined;
  const driver: AttemptDriver = driveAttempt({
    clock,
    log,
    launch,
    reopening,
    link,
    outbox,
    backpressure,
    normaliser,
    held,
    modelCalls,
    checks,
    allowances,
    onStir: resources.wake,
    earlierWorkMs: Number(spent?.workMs ?? 0),
    completeTask: taskCompleterFor(profile, link, hasWorked),
  });
  driver.closing.addEventListener("abort", () => backpressure.set("calls", false));

  const onSignal = (): void => stop(Cause.CLOSED, `the host got ${signalled.reason}`);
  if (signalled.aborted) onSignal();
  signalled.addEventListener("abort", onSignal);
  budget.enforce();
  const { agentEnd, launchError } = await launchAgent({
    clock,
    link,
    attachment,
    launch,
    profile,
    redactor,
    keyFinder,
    place,
    checks,
    driver,
    normaliser,
    outbox,
    held,
    keyScan,
    backpressure,
    allowances,
    calls,
    control,
    modelCalls,
    budget,
    refused,
    background,
    resources,
  });
  await checks.sweep();
  await driver.checkWithoutAgent();
  await checks.sweep();

  const { usage, notes: resourceNotes } = resources.finish();
  control.close();
  const sandboxNotes = place.close();
  held.cancelAll();
  // What the cancelled calls record must come before the report.
  await new Promise((resolve) => setImmediate(resolve));
  const { skipped } = normaliser.finish();
  keyScan.stop();
  const { cause, message } = (driver.stage() as { ending: AttemptEnding }).ending;
  const result = {
    ending: { cause, message: launchError ?? message },
    agentEnd,
    skipped,
    resources: usage,
    hasSurvivors: hasLiveDescendants(),
    workedMs: driver.workedMs(),
    acks: driver.finish(),
  };
  const notes = [
    ...resourceNotes,
    ...background.notes(),
    ...sandboxNotes,
    ...refused.notes(cause),
    ...budget.notes(),
    ...ignoredServerNotes(launch, profile),
    ...unlistedToolsNotes(launch, profile, control, cause),
  ];
  await deliverReport({ clock, link, outbox, attachment, signalled }, () =>
    exitReportOf({ ...result, losses: [...notes, ...losses()] }, attachment.protocolLevel),
  );
}
