import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { JsonObject } from "@bufbuild/protobuf";
import { withoutPluginInstall } from "../opencode/setup.js";
import { placeholderKey } from "../profile/model-services.js";
import type { Setup, SetupContext, Variables } from "../profile/profile.js";

/** What the gateway is called in Kilo's settings. */
const provider = "jaah";

/** A home of the session's own has none of the user's opt-outs. */
const quiet = {
  KILO_TELEMETRY_LEVEL: "off",
  KILO_DISABLE_SESSION_INGEST: "1",
  KILO_DISABLE_SHARE: "1",
  KILO_DISABLE_MODELS_FETCH: "1",
};

/** These tools wait for an answer from Kilo's own interface, and ACP never hears of the question. */
const unanswerable = { question: "deny", suggest: "deny" };

/** All that Kilo asks about by default. */
const askedByDefault = ["bash", "read", "external_directory", "doom_loop", "recall", "kilo_memory_*"];

/**
 * Kilo has no home variable but the XDG ones, which its tools need too. So a private home takes only its
 * conversations, and an empty list of logins hides the caller's.
 */
function homeVariables({ home }: SetupContext): Variables {
  if (home === undefined) return {};
  if (home.kind === "login") return { XDG_DATA_HOME: home.path };
  return { KILO_DB: join(home.path, "kilo.db"), KILO_AUTH_CONTENT: "{}" };
}

/**
 * A subagent's request for permission never reaches ACP either, and it would wait for ever. So there are
 * subagents only where all may be allowed, which a run on the user's own settings must not do.
 */
function permissions({ home, asking }: SetupContext): Variables {
  if (asking) return { ...unanswerable, task: "deny", bash: "ask" };
  if (home?.kind !== "private") return { ...unanswerable, task: "deny" };
  return { ...unanswerable, ...Object.fromEntries(askedByDefault.map((name) => [name, "allow"])) };
}

function route(baseURL: string, model: string): JsonObject & { model: string } {
  const service = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL, apiKey: placeholderKey },
    models: { [model]: {} },
  };
  const id = `${provider}/${model}`;
  return { model: id, small_model: id, enabled_providers: [provider], provider: { [provider]: service } };
}

export function setup(context: SetupContext): Setup {
  const { home, baseUrl, model, asking, sandboxed } = context;
  const isPrivate = home?.kind === "private";
  const routed = isPrivate && baseUrl && model ? route(baseUrl, model) : undefined;
  const permission = permissions(context);
  // The last rule that matches wins, and a mode's rules follow all the general ones, such as an "always".
  const config = { ...routed, ...(asking && { agent: { code: { permission } } }) };
  const rules = { KILO_PERMISSION: JSON.stringify(permission) };
  return {
    env: {
      KILO_DISABLE_AUTOUPDATE: "1",
      // Kilo also serves HTTP on loopback, where any local user could otherwise drive it.
      KILO_SERVER_PASSWORD: randomUUID(),
      ...((isPrivate || sandboxed) && quiet),
      ...(sandboxed && { KILO_DISABLE_LSP_DOWNLOAD: "1" }),
      ...(!asking && rules),
    },
    sandboxHomeFiles: withoutPluginInstall("kilo"),
    forcedEnv: {
      ...homeVariables(context),
      ...(asking && rules),
      ...((routed || asking) && { KILO_CONFIG_CONTENT: JSON.stringify(config) }),
    },
    ...(routed && { model: routed.model }),
  };
}
