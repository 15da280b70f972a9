import type { MockOptions, ModelCall, Scripted } from "../support/model/mock-model.js";
import type { Step } from "../support/model/script.js";

/**
 * All that the tests must know of one real agent, beside its profile. Each has its own in `kits/<agent>.ts`.
 *
 * `tools` needs `run`, `read` and `edit`, and has `control`, `delegate` and `ask` if the agent does. What the agent
 * cannot do is declared in its profile's abilities, to which the scenarios hold it.
 */
export interface Kit extends MockOptions {
  /** Pinned packages to install, beside those in the profile's `installCommand`. */
  packages?: string[];
  /** What install scripts would put in place: for a command, the path of its binary under `node_modules`. */
  binaries?: Record<string, string>;
  /** The `--model` of most runs. It needs a price, which `config` can give. */
  model?: string;
  /** The `--model` under a budget, if the agent's default has no price. */
  pricedModel?: string;
  /** Another model: its name in a run, and in a call to the model's service. */
  otherModel: { asked: string; called: string };
  /** Variables that turn telemetry and downloads off, also where the runtime leaves that to the user. */
  offline?: Record<string, string>;
  /** The text of config.toml. */
  config?: string;
  /**
   * What it keeps in its home once it has signed in, and the folder of its conversations. Without this, every row
   * of the catalogue for a login must say no. `hasAddress` is for an agent that takes the service's address only
   * from those files, so that the account has no base URL.
   */
  login?: {
    files(token: string, baseUrl: string): Record<string, string>;
    history?: string;
    hasAddress?: boolean;
    /** The `--model` of runs, where a login knows it by another id. */
    model?: string;
    /** Files that give the service's address from the run's folder, as a sandbox lacks the user's settings. */
    inRepository?(baseUrl: string): Record<string, string>;
    /** The files into which the agent itself copies its token. */
    copiesTokenTo?: RegExp;
    /** Variables that runs on it need. */
    env?: Record<string, string>;
  };
  /** Files of a repository that have it run `command` in two ways. Each way adds a word of its own to the command. */
  repositoryCommands?(command: string): Record<string, string>;
  /** The hosts that it tries to reach on a key, whatever its profile sets. */
  callsHome?: string[];
  /** What the model does first to call a `control` tool, if the agent defers those. */
  findControl?(name: string): Step;
  /** How a subagent gives its result, if not by saying it. */
  report?: Step;
  /** What a parent does to wait for its subagent, if it does not by itself. */
  awaitChild?: Step;
  /** Capabilities that work only in some runs, so that a good run proves no more than a part. */
  unsteady?: { onKey?: string[]; onLogin?: string[] };
  /** The calls of a turn whose tokens the agent itself reports. By default all. */
  reportedCalls?(turnCalls: ModelCall[]): ModelCall[];
  /** What the frames of a turn do not have. The replay checks that it is missing. */
  framesLack?: ("approval" | "output" | "diff")[];
  /** Failures to record in `fixtures/acp/<agent>/<name>.jsonl`, beside the turn that every agent has. */
  failures?: Record<string, Failure>;
}

/** A run to record. */
export interface Recording {
  steps: Scripted[];
  flags?: string[];
  /** With no gateway in between, which would end some turns before the agent says anything. */
  onLogin?: boolean;
}

export interface Failure extends Recording {
  /** What a replay makes of the frames alone. */
  error: { class: string; reason?: string };
}

export async function kitOf(agent: string): Promise<Kit> {
  return (await import(`./kits/${agent}.ts`)).kit;
}

/** The choices of a question, as most agents' tools take them. */
export const labelled = (options: string[]) => options.map((label) => ({ label, description: label }));

export const wrongKey: Failure = {
  steps: Array(20).fill({ status: 401, message: "The API key is not valid." }),
  error: { class: "auth", reason: "unauthenticated" },
};

export const refusedRequest: Failure = {
  steps: Array(20).fill({ status: 400, message: "This request is malformed." }),
  error: { class: "api", reason: "request_refused" },
};
