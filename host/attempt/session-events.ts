// The events that describe the agent's session.
import type { Sandbox } from "../../gen/jaah/runtime/v1/sandbox_pb.js";
import { limits } from "../../services/shared/base/limits.js";
import { sizeOf } from "../../services/shared/base/size.js";
import { findOption } from "../../services/shared/events/find-option.js";
import type { AgentSession } from "../acp/session.js";
import type { EventData } from "../events/event-writer.js";
import type { Controls } from "../events/facts.js";
import type { Normaliser } from "../events/normaliser.js";
import type { AgentPlan } from "../process/agent-plan.js";

export interface SessionFacts {
  plan: AgentPlan;
  session: AgentSession;
  keyInEnv: boolean | undefined;
  accountSlug: string | undefined;
  sandbox: Sandbox | undefined;
}

export function sessionStartOf({ plan, session, keyInEnv, accountSlug, sandbox }: SessionFacts): EventData {
  const { advertised, mode, nativeMode } = session;
  const { reports } = plan.profile;
  const options = session.controls().options.slice(0, limits.configOptions);
  const inForce = findOption(options, "model")?.value || plan.presetModel;
  // An agent's id for a model that its profile has set up may be one of its own making, as Kimi's and Qwen's are.
  const isPreset = plan.presetModel !== undefined && inForce?.includes(plan.presetModel);
  const model = isPreset ? plan.launch.model : inForce;
  const value = {
    keyInEnv,
    cliVersions: advertised.versions,
    mode,
    nativeMode,
    capabilities: {
      resume: advertised.resume || advertised.load,
      steer: advertised.steer,
      userInput: true,
      images: advertised.images,
      subagents: reports.subagents,
      usage: plan.usesGateway || reports.tokens,
    },
    resumed: plan.reopen !== undefined,
    accountSlug,
    model: model && label(model),
    options: Object.fromEntries(options.map(({ id, value }) => [label(id), label(value)])),
    sandbox,
  };
  return { case: "sessionStart", value };
}

function label(text: string): string {
  return text.slice(0, limits.labelBytes).toWellFormed();
}

/** Gives a function that stores an `agent_controls` event, unless the last one said the same. */
export function controlsPublisher(
  normaliser: Pick<Normaliser, "record" | "warn">,
): (controls: Controls) => void {
  let published = "";
  return (controls) => {
    const value = fitting(controls);
    const text = JSON.stringify(value);
    if (text === published) return;
    published = text;
    normaliser.record({ case: "agentControls", value });
    const lacking =
      controls.options.length + controls.commands.length - value.options.length - value.commands.length;
    if (lacking > 0)
      normaliser.warn(
        "too_many_controls",
        `${lacking} of the agent's options and commands are too much to pass on.`,
      );
  };
}

function fitting({ options, commands }: Controls): Controls {
  let bytesLeft: number = limits.controlsBytes;
  function fits(entry: unknown): boolean {
    const bytes = sizeOf(entry);
    if (bytes > bytesLeft) return false;
    bytesLeft -= bytes;
    return true;
  }
  return { options: options.slice(0, limits.configOptions).filter(fits), commands: commands.filter(fits) };
}
