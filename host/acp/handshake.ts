import type { McpServer as AcpMcpServer } from "@agentclientprotocol/sdk";
import type { McpServer } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { version } from "../../services/shared/base/installation.js";
import { at, isObject, stringAt, type Unchecked } from "../../services/shared/base/json.js";
import { limits } from "../../services/shared/base/limits.js";
import { isRemoteServerType } from "../../services/shared/launch/remote-server.js";
import type { Control } from "../mcp/control.js";
import type { AgentPlan } from "../process/agent-plan.js";
import type { SessionControls } from "./session-controls.js";
import { chooseMode, type Mode, modeAfterOptions } from "./session-mode.js";
import { applySettings } from "./session-settings.js";
import { openSignedIn, parseSignInMethods, type SignInMethod } from "./sign-in.js";
import { type Step, StepFailure } from "./step.js";
import { traceMeta } from "./trace-meta.js";

const protocolVersion = 1;

/** What an agent said of itself in `initialize`. */
export interface Advertised {
  name?: string;
  versions: Record<string, string>;
  signInMethods: SignInMethod[];
  resume: boolean;
  load: boolean;
  close: boolean;
  steer: boolean;
  images: boolean;
  embeddedContext: boolean;
  systemPrompt: boolean;
  additionalDirectories: boolean;
  mcp: unknown;
}

export interface OpenedSession extends Mode {
  sessionRef: string;
  advertised: Advertised;
}

export interface HandshakeOptions {
  plan: AgentPlan;
  step: Step;
  control: Pick<Control, "offer" | "awaitListing">;
  isOver(): boolean;
  controls: SessionControls;
  /** The agent has said what it is called. */
  onNamed(name: string): void;
  /** The agent is about to replay a history that is stored already. */
  onReplay(): void;
  onOpened(sessionRef: string): void;
}

/** From `initialize` to a session that is ready for its first prompt. It throws a StepFailure. */
export async function shakeHands(options: HandshakeOptions): Promise<OpenedSession> {
  const { plan, step, controls } = options;
  const advertised = await initialize(plan, step);
  if (advertised.name !== undefined) options.onNamed(advertised.name);

  const control = await options.control.offer(at(advertised.mcp, "http") === true);
  const { method, params } = opening(plan, advertised, control);
  const opened = await openSignedIn({ plan, step, methods: advertised.signInMethods }, () => {
    if (method === "session/load") options.onReplay();
    return step(method, params);
  });
  const sessionRef = plan.reopen ?? stringAt(opened, "sessionId");
  if (!sessionRef) throw new StepFailure(method, "the agent's reply has no sessionId");
  // The id goes into every event, and back to the agent on a resume, so it can be neither long nor cut.
  if (plan.reopen === undefined && Buffer.byteLength(sessionRef) > limits.sessionRefBytes) {
    throw new StepFailure(method, `the agent's sessionId is longer than ${limits.sessionRefBytes} bytes`);
  }
  options.onOpened(sessionRef);

  controls.open(sessionRef, opened);
  if (plan.profile.mcpTools === "late")
    await awaitServers(options, advertised, { ...params, sessionId: sessionRef });
  const modeOptions = { plan, step, controls, sessionId: sessionRef, opened };
  const mode = await chooseMode(modeOptions);
  await applySettings(plan, controls);
  return { sessionRef, advertised, ...modeAfterOptions(modeOptions, mode) };
}

/**
 * An agent that loads MCP servers in the background drops them if any of its settings changes meanwhile, as they do
 * by themselves while it starts. It keeps them once a resume has named them again.
 */
async function awaitServers(
  { step, control, isOver }: HandshakeOptions,
  advertised: Advertised,
  params: Unchecked,
): Promise<void> {
  await control.awaitListing(isOver);
  if (!advertised.resume) return;
  await step("session/resume", params);
  await control.awaitListing(isOver);
}

async function initialize({ profile }: AgentPlan, step: Step): Promise<Advertised> {
  const extra = profile.clientCapabilities;
  const reply = await step("initialize", {
    protocolVersion,
    clientInfo: { name: "jaah-acp-host", version },
    clientCapabilities: {
      ...extra,
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
      elicitation: { form: {} },
      subagents: {},
      _meta: { ...(isObject(extra?._meta) && extra._meta), "jaah.ai": { version } },
    },
  });
  if (at(reply, "protocolVersion") !== protocolVersion) {
    throw new StepFailure("initialize", `the agent does not speak version ${protocolVersion} of ACP`);
  }
  const can = (...path: string[]): boolean => Boolean(at(reply, "agentCapabilities", ...path));
  const name = stringAt(reply, "agentInfo", "name");
  const agentVersion = stringAt(reply, "agentInfo", "version");
  return {
    name,
    signInMethods: parseSignInMethods(reply),
    versions: { ...(name && agentVersion && { [name]: agentVersion }), "jaah-acp-host": version },
    resume: can("sessionCapabilities", "resume"),
    load: can("loadSession"),
    close: can("sessionCapabilities", "close"),
    steer: at(reply, "_meta", "steering", "supported") === true,
    images: can("promptCapabilities", "image"),
    embeddedContext: can("promptCapabilities", "embeddedContext"),
    systemPrompt: can("sessionCapabilities", "systemPrompt"),
    additionalDirectories: can("sessionCapabilities", "additionalDirectories"),
    mcp: at(reply, "agentCapabilities", "mcpCapabilities"),
  };
}

function opening(
  plan: AgentPlan,
  advertised: Advertised,
  control: AcpMcpServer,
): { method: string; params: Unchecked } {
  const { launch, reopen, sessionMeta } = plan;
  const method = reopen === undefined ? "session/new" : advertised.resume ? "session/resume" : "session/load";
  if (method === "session/load" && !advertised.load) {
    throw new StepFailure(method, "this agent can neither resume nor load a session (resume: false)");
  }
  const roots = plan.profile.addDirFlag === undefined ? launch.additionalDirs : [];
  if (roots.length > 0 && !advertised.additionalDirectories) {
    throw new StepFailure(
      method,
      "this agent takes no additional_dirs, and its profile has no flag for them",
    );
  }
  const unsupported = launch.mcpServers.find(
    ({ type }) => isRemoteServerType(type) && !at(advertised.mcp, type),
  );
  if (unsupported) throw new StepFailure(method, `this agent takes no MCP server over ${unsupported.type}`);

  const charter = advertised.systemPrompt && launch.charter.trim() !== "";
  const trace = traceMeta(plan.trace);
  const params = {
    sessionId: reopen,
    cwd: launch.worktree,
    mcpServers: [...plan.mcpServers.map(toAcpServer), control],
    additionalDirectories: roots.length > 0 ? roots : undefined,
    systemPrompt: charter ? { mode: "append", content: [{ type: "text", text: launch.charter }] } : undefined,
    _meta: trace ? { ...trace, ...sessionMeta } : sessionMeta,
  };
  return { method, params };
}

function toAcpServer({ name, type, command, args, env, url, headers }: McpServer): AcpMcpServer {
  const pairs = (list: McpServer["env"]): { name: string; value: string }[] =>
    list.map((pair) => ({ name: pair.name, value: pair.value }));
  return isRemoteServerType(type)
    ? { type, name, url, headers: pairs(headers) }
    : { name, command, args, env: pairs(env) };
}
