import type { JsonObject } from "@bufbuild/protobuf";
import type { Reader } from "../reading/reader.js";

/** Environment variables by name. */
export type Variables = Record<string, string>;

/** The parameters of an ACP `authenticate` call. */
export interface AuthenticateCall {
  methodId: string;
  _meta?: JsonObject;
}

/** How an `api_key` account's key reaches the model's service. */
export type KeyRoute =
  | { delivery: "none" }
  | { delivery: "authenticate"; methodId: string; keyMeta: string; keyField?: string }
  /** Only the gateway has it. */
  | { delivery: "proxy" };

/** How the gateway reaches a model's service, unless the account says otherwise. */
export interface GatewayRoute {
  baseUrl: string;
  /** The header that carries the key, in lower case. `authorization` means a bearer token. */
  keyHeader: string;
}

/** What is known when an agent's process is about to be set up. */
export interface SetupContext {
  /** The variables so far: the caller's allow-listed ones and the launch's. */
  env: Variables;
  /** The configuration home: private to the session for an `api_key` account, or a `login` account's folder. */
  home?: { path: string; kind: "private" | "login" };
  /** A folder of the session's own, which is also the private home. */
  ownFolder: string;
  /** Where the agent must send its model calls: the gateway, or else the account's `base_url`. */
  baseUrl?: string;
  /** The agent must ask before it runs a command. */
  asking: boolean;
  /** The agent has none of the user's settings, and every call to its maker is refused and reported. */
  sandboxed?: boolean;
  model?: string;
  /** What is left of a cost budget that no gateway enforces, for an agent that can keep to one itself. */
  maxCostUsd?: number;
}

/** What an agent needs besides its command. */
export interface Setup {
  /** Arguments that follow the command. */
  args?: string[];
  /** Fills in the markers of one word of the profile's command. */
  fillCommand?(word: string): string;
  /** Variables under the launch's own. */
  env?: Variables;
  /** Variables over the launch's own, because the key's route or `ask_before` depends on them. */
  forcedEnv?: Variables;
  /** Files to write into a private home before each attempt, by relative path. */
  files?: Record<string, string>;
  /** Files to write into a sandbox's own `HOME` before each attempt. The user's real one never gets them. */
  sandboxHomeFiles?: Record<string, string>;
  /** An `authenticate` call without a key, for an agent that learns the gateway's address that way. */
  authenticate?: AuthenticateCall;
  /** The context's model is in the above, under this id of the agent's. */
  model?: string;
  /** Members of the `_meta` with which a session is opened, under the launch's own. */
  sessionMeta?: JsonObject;
}

/** What a `login` account brings into a sandbox. */
export interface Login {
  /** The files with its credentials, from the login's folder. Those that are there come inside, and one must be. */
  files: string[];
  /**
   * The agent may write them, as it does when a token runs out. Not for a file that can also name a command, a plugin
   * or an address. Each is a mount, so the agent must write it in place: a rename over it fails.
   */
  mayRefresh: boolean;
  /** Its vendor's destinations, as `allow_host` takes them. Without `mayRefresh`, none at which a refresh spends the stored token. */
  hosts: string[];
  /** Files that stand in for the login's own settings, given which of `files` are there. */
  settings?(present: string[]): Record<string, string>;
}

/** What the catalogue says of one capability. */
export interface Ability {
  support: "yes" | "partial" | "no";
  /** What is lost, or how it works. */
  note?: string;
}

/** The catalogue's rows by capability: one for every kind of account, or one for each. */
export type Abilities = Record<string, Ability | { apiKey: Ability; login: Ability }>;

/** All that differs between vendors, as data and pure functions. No other code tests a provider's name. */
export interface Profile {
  name: string;
  /** Empty if the launch must give `argv`. */
  command: string[];
  installCommand?: string;
  /** What the agent calls itself in `initialize`. Started by its command alone, it is known by this. */
  agentInfoName?: string;
  /** The default question timeout of a `jaah run` that has no terminal to ask in. */
  unattendedQuestionMs?: number;
  /** A check of the agent's own, given a folder for it to work in. For a run that has no checks and no worktree. */
  ownCheck?(folder: string): { command: string; env: Variables };
  /** Added to the client capabilities of `initialize`. */
  clientCapabilities?: JsonObject;
  /** Modes to set for a run with full access: the first that the agent offers and accepts. */
  fullAccessModes: string[];
  /** Modes in which the agent asks before it acts: for `ask_before`, and where full access is not to be had. */
  askModes: string[];
  /** A config option, beside the mode, that stops it from asking. */
  allowAllOption?: string;
  /** It asks for no permission in any mode, so `ask_before` is refused. */
  neverAsks?: boolean;
  /** The kind of option to choose for a permission. Unset, it is that of the agent's own name, else "always". */
  permission?: "allow_always" | "allow_once";
  /** It forgets a prompt that an error left unanswered, and keeps no session that had only that one. */
  forgetsRefusedPrompt?: boolean;
  /** A cancel during a model call makes it forget the whole turn, so an attempt's end stops it by a signal then. */
  forgetsCancelledTurn?: boolean;
  modelFlag?: string;
  /** The effort to set for an agent that, unless its user chose one, starts on the first in its list. */
  defaultEffort?: string;
  addDirFlag?: string;
  key: KeyRoute;
  /** The method of an `authenticate` call that it wants first, with no key. */
  keylessSignIn?: string;
  /** Set if the model calls of an `api_key` account go through the gateway. */
  gateway?: GatewayRoute;
  /** With an `api_key` account it has no model of its own to fall back on, so the launch must name one. */
  needsModel?: boolean;
  /** Without it, a sandbox takes no `login` account. */
  login?: Login;
  /** The caller's variables that choose its login and route. With no account they are passed on. None is a key. */
  loginVariables?: string[];
  /** Variables of its own through which the agent takes a key. Those of the models' services are in key-variables.ts. */
  keyVariables?: string[];
  /** Values that the agent gives to model-key variables and that are no key. */
  placeholders: string[];
  /** What the agent's `initialize` is known to declare, for whoever must say so before it runs. */
  takes?: ("images" | "httpMcp" | "sseMcp")[];
  /**
   * `late` if it lists MCP tools only some time after its session has opened, `remote` if it drops servers over stdio,
   * `none` if it takes none at all.
   */
  mcpTools?: "late" | "remote" | "none";
  /** What a budget can count on without the gateway. Undefined where only a run can tell. */
  reports: { tokens?: boolean; cost?: boolean; subagents?: boolean };
  abilities: Abilities;
  reader: Reader;
  setup?(context: SetupContext): Setup;
}
