import type { ResourceLimits } from "../../shared/launch/resources.js";
import type { Frozen } from "./frozen.js";

export type StoredProcess = Frozen<{ bootId: string; pid: number; startTicks: number; uid: number }>;

/** The small parts of the launch. The whole of it is the first record. */
export type Settings = Frozen<{
  fingerprint: string;
  taskId?: string;
  provider?: string;
  /** The built-in profile that the provider's entry in config.toml extends. */
  baseProfile?: string;
  labels: Record<string, string>;
  cwd: string;
  additionalDirs: string[];
  accounts: string[];
  waitsOnLimit: boolean;
  gate: boolean;
  sandbox: boolean;
  launcher?: string;
  container?: string;
  hasIdleLimit: boolean;
  timeoutMs?: number;
  workTimeoutMs?: number;
  questionTimeoutMs?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  /** Unset if it has no limit on resources. */
  resources?: ResourceLimits;
  /** Where the profile in config.toml sends model calls, unless the account says otherwise. */
  gatewayUrl?: string;
  /** As it was given. `retryLimitOf` has the default. */
  retries?: number;
  /** The variables that the launch and its resumes have asked the caller for. */
  passEnv: string[];
  /** A host that the caller launched for the first attempt. */
  host?: StoredProcess;
  worktree?: { repository: string; path: string; branch: string; base: string; notes: string[] };
  startedBy?: string;
  setupCount: number;
  /** The start of each command. */
  verify: string[];
  verifyTries: number;
  releaseAfterMs?: number;
  batch?: { id: string; parallel: number };
}>;
