import { create } from "@bufbuild/protobuf";
import type { Duration } from "@bufbuild/protobuf/wkt";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type LaunchChanges, LaunchChangesSchema, OnLimit } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { limits } from "../../shared/base/limits.js";
import { isVariableName } from "../../shared/launch/check-changeable.js";
import { type GivenResources, resourceKeys } from "../../shared/launch/resources.js";
import { UsageError } from "../terminal/exit.js";
import { dollars, duration, nonEmpty, pairsOf, repeated, wholeNumber } from "./flags.js";

/** The flags of a run that a resume takes too. */
export interface ChangeableFlags {
  model?: string;
  effort?: string;
  option?: string[];
  env?: string[];
  account?: string[];
  onLimit?: "fail" | "wait";
  retries?: number;
  timeout?: Duration;
  workTimeout?: Duration;
  idle?: Duration;
  stall?: Duration;
  questionTimeout?: Duration;
  maxTokens?: bigint;
  maxCost?: number;
  memory?: string;
  cpus?: number | "none";
  maxProcesses?: number | "none";
}

/** The last group is "Guards", to which a command may add. */
export function addChangeableFlags(command: Command): Command {
  return command
    .optionsGroup("Model and variables:")
    .option("--model <model>", "the model, as the agent names it", nonEmpty)
    .option("--effort <level>", "how hard the model thinks, such as low or high")
    .option("--option <id=value>", "set one of the agent's config options (repeatable)", repeated)
    .option("--env <name[=value]>", "a variable for the agent; with no value, yours (repeatable)", repeated)
    .optionsGroup("Accounts and retries:")
    .option("--account <slug>", "pay with this account; repeat it to spill over", repeated)
    .addOption(new Option("--on-limit <what>", "when every account is limited").choices(["fail", "wait"]))
    .option(
      "--retries <count>",
      "reopen the run after an overload, a 5xx, a broken connection or a stall (default: 0, or 5 with --on-limit wait)",
      retryCount,
    )
    .optionsGroup("Resources (these need a delegated cgroup; none removes a limit):")
    .option("--memory <size>", "the most memory for the agent and its commands, such as 4G")
    .option("--cpus <number>", "the most CPU time for them, in CPUs, such as 0.5 or 4", cpuCount)
    .option("--max-processes <count>", "the most processes and threads at once", processCount)
    .optionsGroup("Guards:")
    .option("--timeout <duration>", "end an attempt after this long, such as 30m", duration)
    .option("--work-timeout <duration>", "end the session after this much work, waits aside", duration)
    .option("--idle <duration>", "close after this long with nothing to do", duration)
    .option("--stall <duration>", "fail a turn that is silent for this long", duration)
    .option("--question-timeout <duration>", "cancel a question that waits this long", duration)
    .option("--max-tokens <count>", "the session's budget of tokens", wholeNumber)
    .option("--max-cost <usd>", "the session's budget in US dollars", dollars);
}

function retryCount(value: string): number {
  const count = Number(wholeNumber(value));
  if (count > limits.retries) throw new InvalidArgumentError(`The most is ${limits.retries}.`);
  return count;
}

function cpuCount(value: string): number | "none" {
  if (value === "none") return value;
  if (!/^(\d+\.?\d*|\.\d+)$/.test(value)) throw new InvalidArgumentError("Write a number, such as 0.5 or 4.");
  return Number(value);
}

function processCount(value: string): number | "none" {
  if (value === "none") return value;
  const count = Number(wholeNumber(value));
  if (count > limits.mostProcesses) throw new InvalidArgumentError(`The most is ${limits.mostProcesses}.`);
  return count;
}

export function changesFromFlags(flags: ChangeableFlags): LaunchChanges {
  const { model, effort, retries, stall } = flags;
  const { timeout, workTimeout, idle, questionTimeout, maxTokens, maxCost } = flags;
  return create(LaunchChangesSchema, {
    model,
    effort,
    options: pairsOf("--option", flags.option),
    ...variablesOf(flags.env),
    accounts: flags.account,
    onLimit: flags.onLimit && { fail: OnLimit.FAIL, wait: OnLimit.WAIT }[flags.onLimit],
    retries,
    stall,
    limits: {
      timeout,
      workTimeout,
      idle,
      questionTimeout,
      maxTokens,
      maxCostUsd: maxCost,
      ...resourcesOf(flags),
    },
  });
}

function resourcesOf({ memory, cpus, maxProcesses }: ChangeableFlags): GivenResources {
  const given = { memory, cpus, max_processes: maxProcesses };
  return {
    memory: memory === "none" ? undefined : memory,
    cpus: cpus === "none" ? undefined : cpus,
    maxProcesses: maxProcesses === "none" ? undefined : maxProcesses,
    unlimited: resourceKeys.filter((key) => given[key] === "none"),
  };
}

/** Of two words for one variable the later counts, in either form. An error quotes none, as it may be a secret. */
function variablesOf(words: string[] = []): Pick<LaunchChanges, "env" | "passEnv"> {
  const latest = [...new Map(words.map((word) => [word.split("=", 1)[0], word])).values()];
  const pairs = latest.filter((word) => word.indexOf("=") > 0);
  const passEnv = latest.filter((word) => !pairs.includes(word));
  if (!passEnv.every(isVariableName))
    throw new UsageError("--env takes NAME=VALUE, or the NAME of one of your variables");
  return { env: pairsOf("--env", pairs), passEnv };
}
