// A table of a batch file has the keys of launch.json. People also write the flags of `jaah run`, so those work too.
import { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { isObject, type Unchecked } from "../../shared/base/json.js";
import { batchLabel } from "../../shared/launch/batch-ids.js";
import { invalidLaunch, need } from "../../shared/launch/invalid.js";

const keyOfFlag = new Map(
  Object.entries({
    agent: "provider",
    command: "argv",
    account: "accounts",
    cwd: "worktree",
    add_dir: "additional_dirs",
    prompt_file: "prompt_path",
    charter_file: "charter_path",
    label: "labels",
    option: "options",
    node_label: "node_labels",
    max_cost: "max_cost_usd",
  }),
);

const limitKeys =
  "timeout work_timeout idle question_timeout max_tokens max_cost_usd memory cpus max_processes".split(" ");
const textTables = ["env", "labels", "options", "node_labels"];
const textLists =
  "setup verify attach accounts additional_dirs ask_before pass_env allow_host allow_read allow_write".split(
    " ",
  );

const atTheTop = "is a key of the whole batch; put it at the top of the file, above every [table]";
const fromTheId = "comes from the task's id";

const refusedKeys = new Map(
  Object.entries({
    name: `${atTheTop}. A task has an id`,
    parallel: atTheTop,
    id: "belongs in a [[tasks]] table",
    session: fromTheId,
    session_id: fromTheId,
    task: `${fromTheId}; what the agent is asked is the prompt`,
    task_id: fromTheId,
    batch: "comes from the file's name and parallel",
    keep_open: "is not for a batch, whose runs are tasks",
    mcp_config: "is a flag of jaah run alone; list the servers under mcp_servers",
  }),
);

/** The same table in the keys and forms of launch.json. What it does not know, it leaves to be refused there. */
export function asLaunchKeys(table: Unchecked): Unchecked {
  const launch = new Map<string, unknown>();
  const limits = new Map<string, unknown>();
  function put(keys: Map<string, unknown>, key: string, value: unknown, given: string): void {
    need(!keys.has(key), given, `${key} is given twice, under two of its names`);
    keys.set(key, value);
  }
  for (const [given, value] of Object.entries(table)) {
    const key = keyOf(given, value);
    if (key === "limits" && isObject(value))
      for (const [name, limit] of Object.entries(value)) put(limits, keyOf(name, limit), limit, name);
    else if (limitKeys.includes(key)) put(limits, key, value, given);
    else put(launch, key, formOf(key, value), given);
  }
  if (limits.size > 0) put(launch, "limits", Object.fromEntries(limits), "limits");
  return Object.fromEntries(launch);
}

function keyOf(given: string, value: unknown): string {
  const name = given.replaceAll("-", "_");
  if (name === "worktree" && typeof value === "boolean") return "create_worktree";
  const problem = refusedKeys.get(name);
  if (problem !== undefined) throw invalidLaunch(given, problem);
  return keyOfFlag.get(name) ?? name;
}

function formOf(key: string, value: unknown): unknown {
  need(key !== "supervision" || value === "task", key, "must be task, as a batch's runs are tasks");
  need(key !== "argv" || Array.isArray(value), key, 'expected a list of words, such as ["node", "agent.js"]');
  if (key === "allow_port") return typeof value === "number" ? [value] : value;
  if (textLists.includes(key)) return typeof value === "string" ? [value] : value;
  if (!textTables.includes(key)) return value;
  const hint = key === "env" ? "; pass_env lists variables of yours" : "";
  need(isObject(value), key, `expected a table, such as { NAME = "value" }${hint}`);
  need(key !== "labels" || !(batchLabel in value), `labels.${batchLabel}`, "comes from the batch's name");
  // A fraction is left to be refused, since 1.10 would become "1.1".
  const asText = (item: unknown): unknown =>
    typeof item === "boolean" || Number.isInteger(item) ? String(item) : item;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, asText(item)]));
}

/** A task that gives one of these does without the default's other. */
const alternatives = [
  ["prompt", "prompt_path"],
  ["charter", "charter_path"],
  ["container", "launcher"],
];

/** A task's value replaces the default, lists too. Only tables of names are merged, key by key. */
export function overDefaults(defaults: Unchecked, task: Unchecked): Unchecked {
  const replaced = alternatives.filter((keys) => keys.some((key) => key in task)).flat();
  const kept = Object.entries(defaults).filter(([key]) => !replaced.includes(key));
  const merged = [...textTables, "limits"]
    .filter((key) => key in defaults && key in task)
    .map((key) => [key, { ...(defaults[key] as object), ...(task[key] as object) }]);
  return { ...Object.fromEntries(kept), ...task, ...Object.fromEntries(merged) };
}

export function isLaunchKey(given: string): boolean {
  const name = given.replaceAll("-", "_");
  return (
    keyOfFlag.has(name) ||
    limitKeys.includes(name) ||
    LaunchSchema.fields.some((field) => field.name === name)
  );
}
