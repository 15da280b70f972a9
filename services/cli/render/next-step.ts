import { Cause, ErrorClass } from "../../../gen/jaah/runtime/v1/event_pb.js";
import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { modelKeyVariables } from "../../shared/agents/key-variables.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { jaah } from "../terminal/own-name.js";

/** What to do about an end that is no success. `env` is the caller's environment. */
export function nextStepLines(session: Session, env: NodeJS.ProcessEnv): string[] {
  // It cannot be resumed, whatever its agent can do.
  if (session.damage !== undefined)
    return [`Next: start a new run. Forget this one with: ${jaah()} rm --force ${session.sessionId}`];
  const signInFailed = endedOnError(session) && session.errorClass === ErrorClass.AUTH;
  if (signInFailed) return signInLines(session, env);
  const [step, ...more] = (endedOnError(session) && stepForError(session)) || stepForCause(session);
  return [`Next: ${step}`, ...more, ...sandboxLines(session)];
}

/** A connection to localhost never meets the proxy, so nothing else can tell of it. */
function sandboxLines({ sandbox, cause }: Session): string[] {
  if (!sandbox || ![Cause.SETUP_FAILED, Cause.VERIFY_FAILED, Cause.TASK_FAILED].includes(cause)) return [];
  return [
    "If the sandbox was in the way, add --allow-host, --allow-read, or --allow-port for a server on your localhost.",
  ];
}

/** A run that was closed or timed out may have met an error earlier, which is not why it ended. */
function endedOnError({ cause }: Session): boolean {
  return [Cause.AGENT_ERROR, Cause.AGENT_EXIT, Cause.LAUNCH_ERROR, Cause.USAGE_LIMIT].includes(cause);
}

/** The way to go on that this agent allows. */
function again({ sessionId, capabilities }: Session, flags = ""): string {
  if (capabilities?.resume) return `go on with: ${jaah()} resume ${sessionId} ${flags}`.trimEnd();
  return flags === "" ? "start a new run" : `start a new run with ${flags}`;
}

function stepForError(session: Session): string[] | undefined {
  const retries = "With --retries N a run tries again by itself.";
  switch (session.errorReason) {
    case "no_credit":
      return [
        `add credit with the model's vendor, then ${again(session)}`,
        "Waiting does not help. Another --account does.",
      ];
    case "server_error":
      return [`the model's service failed; when it is back, ${again(session)}`, retries];
    case "connection":
      return [`check the network, your proxy variables and the base URL, then ${again(session)}`, retries];
    case "stalled":
      return [again(session), `If the silence was work, give it a longer --stall. ${retries}`];
    case "request_refused":
      return [
        `the same request would be refused again; change the prompt, or ${again(session, "--model MODEL")}`,
      ];
    case "setting_refused":
      return [`choose what the agent offers as --model, --effort or --option, and ${again(session)}`];
    case "empty_turn":
      return [
        `reword the prompt, and ${again(session, session.capabilities?.resume ? "PROMPT" : "")}`,
        "An agent may take a prompt that starts with / for a command of its own.",
      ];
    default:
      return undefined;
  }
}

/** Only the host's words tell a budget that cannot be measured from one that is spent. */
function isUnmeasuredBudget({ message }: Session): boolean {
  return message?.startsWith("the budget cannot be kept") === true;
}

function timeoutFlag({ message }: Session): string {
  return `${message?.includes("the work timeout") ? "--work-timeout" : "--timeout"} DURATION`;
}

/** The resume that can follow a failure, without the program's name. A spent limit must be raised, or it is refused. */
export function resumeAfterFailure(session: Session, id: string): string | undefined {
  const { cause, capabilities, message = "" } = session;
  if (cause === Cause.SETUP_FAILED) return `resume ${id}`;
  if (!capabilities?.resume) return undefined;
  if (cause === Cause.TIMEOUT) return `resume ${id} ${timeoutFlag(session)}`;
  if (cause !== Cause.BUDGET || isUnmeasuredBudget(session)) return `resume ${id} PROMPT`;
  return `resume ${id} ${message.includes("tokens") ? "--max-tokens N" : "--max-cost USD"}`;
}

function stepForCause(session: Session): string[] {
  switch (session.cause) {
    case Cause.LAUNCH_ERROR:
      if (hasGuest(session)) return guestSteps(session);
      return ["fix the cause and run it again. jaah doctor checks this set-up."];
    case Cause.BUDGET:
      if (isUnmeasuredBudget(session))
        return ["mend that, or start a new run with another limit, such as --timeout"];
      return [
        `raise the budget, and ${again(session, "--max-cost USD or --max-tokens N")}`,
        ...(session.capabilities?.resume ? ["A budget counts what the session has used so far."] : []),
      ];
    case Cause.TIMEOUT:
      return [`allow more time, and ${again(session, timeoutFlag(session))}`];
    case Cause.SETUP_FAILED:
      return [
        `read its output with ${jaah()} events ${session.sessionId}, and mend the cause or the --setup command`,
        `To try the same commands again: ${jaah()} resume ${session.sessionId}`,
      ];
    case Cause.VERIFY_FAILED:
      return [
        `read the checks' output with ${jaah()} events ${session.sessionId}, then ${again(session, session.capabilities?.resume ? "PROMPT" : "")}`,
      ];
    case Cause.USAGE_LIMIT:
      return [
        `once the limit has lifted, ${again(session)}`,
        "A second --account, or --on-limit wait, rides a limit out.",
      ];
    case Cause.CLOSED:
    case Cause.GATE_DECLINED:
    case Cause.IDLE:
      return [again(session)];
    default:
      return [`read ${jaah()} events ${session.sessionId}, then ${again(session)}`];
  }
}

function guestSteps({ sessionId, container, message = "" }: Session): string[] {
  const lacksLibrary = container && message.includes("error while loading shared libraries");
  return [
    `fix the cause and run it again. The guest's output is in sessions/${sessionId}/launcher.log of the state folder.`,
    ...(lacksLibrary
      ? ["Name a Node from nodejs.org as [container] node in config.toml, or add that library to the image."]
      : []),
  ];
}

/** It names the variables that hold a key, and never their values. */
function signInLines(session: Session, env: NodeJS.ProcessEnv): string[] {
  const { accountSlug, node } = session;
  const withheld = [...modelKeyVariables].filter((name) => env[name]);
  const where = node === undefined ? "" : ` on the node ${node}`;
  const source = withheld.length === 1 && node === undefined ? `printenv ${withheld[0]} | ` : "";
  const steps = accountSlug
    ? [
        `Next: renew the key or the login of the account ${accountSlug}${where}, then ${again(session)}`,
        `jaah accounts add ${accountSlug} replaces the account, so repeat its flags.`,
      ]
    : [
        `Next: ${hasGuest(session) ? "" : "sign the agent in, or "}store a key${where} with: ${source}jaah accounts add SLUG`,
        "Then run it again, with --account SLUG if you stored a key.",
      ];
  if (withheld.length === 0) return steps;
  const verb = withheld.length === 1 ? "is set here, and was" : "are set here, and were";
  return [`${withheld.join(", ")} ${verb} withheld: an agent gets a key only from an account.`, ...steps];
}
