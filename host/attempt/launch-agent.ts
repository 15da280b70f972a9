import { AuthKind } from "../../gen/jaah/runtime/v1/account_pb.js";
import { Cause } from "../../gen/jaah/runtime/v1/event_pb.js";
import type { Launch } from "../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponse } from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { GatewayRoute, Profile } from "../../services/shared/agents/profile/profile.js";
import { messageOf } from "../../services/shared/base/errors.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import { StepFailure } from "../acp/step.js";
import { openWireLog } from "../acp/wire-log.js";
import type { Gateway } from "../gateway/gateway.js";
import { levelProblem } from "../link/protocol.js";
import type { ServiceLink } from "../link/service-link.js";
import { planAgent } from "../process/agent-plan.js";
import { spawnAgent } from "../process/agent-process.js";
import { type AgentCallOptions, serveAgentCalls } from "./agent-calls.js";
import { type AgentEnd, type AgentRunOptions, runAgent } from "./agent-run.js";
import type { Checks } from "./checks.js";
import { launchFailure } from "./launch-failure.js";
import type { ModelCalls } from "./model-calls.js";
import { failureSentence } from "./prompts.js";

export type LaunchOptions = Omit<AgentRunOptions, "plan" | "agent" | "requestHandlers" | "onLaunchFailure"> &
  Omit<AgentCallOptions, "plan" | "isOver" | "isCancelled"> & {
    link: ServiceLink;
    attachment: HostAttachResponse;
    launch: Launch;
    profile: Profile;
    redactor: Redactor;
    keyFinder: Redactor;
    checks: Pick<Checks, "setUp">;
    modelCalls: ModelCalls;
  };

export interface LaunchResult {
  /** Undefined if no agent was started. */
  agentEnd?: AgentEnd;
  launchError?: string;
}

/** Runs the set-up, fetches the key, and runs the agent behind its gateway. It resolves when both have gone. */
export async function launchAgent(options: LaunchOptions): Promise<LaunchResult> {
  const { clock, link, attachment, launch, profile, redactor, keyFinder } = options;
  const { checks, driver, normaliser, modelCalls, place } = options;
  const { account } = attachment;
  const { sessionId } = link;
  const accountSlug = account?.slug;
  const stop = (cause: Cause, message?: string): void => driver.feed({ is: "stop", cause, message });
  let launchError: string | undefined;
  let gateway: Gateway | undefined;

  function onLaunchFailure(error: unknown): void {
    const stage = driver.stage();
    // A step that was cut short by a close or a timeout has not failed.
    if ("ending" in stage && stage.ending.cause !== Cause.LAUNCH_ERROR) {
      if (stage.ending.cause === Cause.TIMEOUT && error instanceof StepFailure)
        launchError = `${stage.ending.message} during ${error.step}`;
      return;
    }
    const failure = launchFailure({ normaliser, redactor, accountSlug }, error);
    launchError = failure.message;
    normaliser.fail(failure);
    stop(Cause.LAUNCH_ERROR);
  }

  /** There is no fallback: without its account's key, the attempt ends here. */
  async function fetchKey(): Promise<string | undefined> {
    if (account === undefined || account.authKind === AuthKind.LOGIN) return undefined;
    const { key } = await link
      .call("accountKey", { sessionId }, { signal: driver.closing })
      .catch((error: unknown) => {
        throw new StepFailure("AccountKey", messageOf(error), { signingIn: true });
      });
    redactor.learn(key);
    keyFinder.learn(key);
    return key;
  }

  async function startGateway(route: GatewayRoute, key: string): Promise<string> {
    const { startGateway: start } = await import("../gateway/gateway.js");
    const loopback = place.loopbackOf("gateway");
    gateway = await start({ ...route, clock, key, env: attachment.callerEnv, watcher: modelCalls, loopback });
    return gateway.url;
  }

  async function setUpAndRun(): Promise<AgentEnd | undefined> {
    const problem = levelProblem(attachment);
    if (problem !== undefined) throw new StepFailure("HostAttach", problem);
    options.resources.begin();
    await place.prepare();
    const setUp = await checks.setUp(driver.closing);
    if (setUp.is === "failed")
      stop(Cause.SETUP_FAILED, `the set-up failed: ${failureSentence(setUp.failure)}`);
    if (setUp.is !== "passed") return undefined;
    const plan = await planAgent({ attachment, launch, profile, key: await fetchKey(), startGateway });
    const tap = launch.recordPath ? openWireLog(launch.recordPath, redactor) : undefined;
    if (driver.closing.aborted) return undefined;
    const { isOver, isCancelled } = driver;
    const requestHandlers = serveAgentCalls({ ...options, plan, isOver, isCancelled });
    const agent = await spawnAgent(plan, { clock, redactor, place });
    return runAgent({ ...options, plan, agent, requestHandlers, accountSlug, tap, onLaunchFailure });
  }

  const agentEnd = (await setUpAndRun().catch(onLaunchFailure)) ?? undefined;
  driver.feed({ is: "exited" });
  await gateway?.drain(limits.gatewayDrainMs);
  gateway?.close();
  return { agentEnd, launchError };
}
