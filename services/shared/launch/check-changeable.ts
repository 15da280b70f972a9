import { type Duration, durationMs } from "@bufbuild/protobuf/wkt";
import { OnLimitSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { formatDuration } from "../base/duration.js";
import { idForm, isId } from "../base/ids.js";
import { limits } from "../base/limits.js";
import type { Changeable } from "./changes.js";
import { need } from "./invalid.js";
import { checkResources } from "./resources.js";

/** Checks the keys of a launch that a resume can change. */
export function checkChangeable(launch: Changeable): void {
  for (const slug of launch.accounts) need(isId(slug), "accounts", `each must match ${idForm}`);
  need(launch.onLimit in OnLimitSchema.value, "on_limit", "must be fail or wait");
  checkChoices(launch);
  checkVariables(launch);
  checkLimits(launch);
}

export const modelRule: string = `must be a name of at most ${limits.labelBytes} bytes, and not look like a flag`;

export function isModelName(model: string): boolean {
  return !model.startsWith("-") && !model.includes("\0") && Buffer.byteLength(model) <= limits.labelBytes;
}

function checkChoices({ model, effort = "", options }: Changeable): void {
  need(isModelName(model), "model", modelRule);
  const count = Object.keys(options).length;
  need(count <= limits.launchOptions, "options", `at most ${limits.launchOptions} are allowed`);
  need(!("" in options), "options", "an id must not be empty");
  const short = { effort: [effort], options: Object.entries(options).flat() };
  for (const [field, texts] of Object.entries(short)) {
    const fits = texts.every((text) => Buffer.byteLength(text) <= limits.labelBytes);
    need(fits, field, `is longer than the limit of ${limits.labelBytes} bytes`);
  }
}

function checkVariables({ env, passEnv }: Changeable): void {
  for (const [name, value] of Object.entries(env)) {
    need(/^[^=\0]+$/.test(name), "env", "a name must not be empty or hold = or a NUL");
    need(!value.includes("\0"), `env.${name}`, "must not hold a NUL");
  }
  checkVariableNames("pass_env", passEnv);
  const twice = passEnv.find((name) => Object.hasOwn(env, name));
  need(twice === undefined, "pass_env", `${twice} has a value in env too; give it once`);
}

export function isVariableName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && name.length <= limits.labelBytes;
}

/** It quotes no name, since a wrong one may be a secret in the wrong place. */
export function checkVariableNames(field: string, names: string[]): void {
  need(names.length <= limits.passedVariables, field, `at most ${limits.passedVariables} are allowed`);
  need(names.every(isVariableName), field, "a variable's name has only letters, digits and _");
}

/** By their fields. */
export function checkDurations(durations: Record<string, Duration | undefined>): void {
  for (const [field, duration] of Object.entries(durations)) {
    const fits = !duration || (durationMs(duration) > 0 && durationMs(duration) <= limits.longestDurationMs);
    need(fits, field, `must be more than 0 and at most ${formatDuration(limits.longestDurationMs)}`);
  }
}

function checkLimits({ limits: runLimits, stall, retries = 0 }: Changeable): void {
  checkDurations({
    "limits.timeout": runLimits?.timeout,
    "limits.idle": runLimits?.idle,
    "limits.question_timeout": runLimits?.questionTimeout,
    "limits.work_timeout": runLimits?.workTimeout,
    stall,
  });
  need(runLimits?.maxTokens !== 0n, "limits.max_tokens", "must be more than 0");
  const cost = runLimits?.maxCostUsd ?? 1;
  need(cost > 0 && Number.isFinite(cost), "limits.max_cost_usd", "must be more than 0");
  checkResources(runLimits, (holds, key, problem) => need(holds, `limits.${key}`, problem));
  need(retries <= limits.retries, "retries", `must be at most ${limits.retries}`);
}
