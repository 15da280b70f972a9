import { isAbsolute } from "node:path";
import {
  type Launch,
  type McpServer,
  Supervision,
  SupervisionSchema,
} from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { idForm, isId } from "../base/ids.js";
import { limits } from "../base/limits.js";
import { nodeLabelProblem } from "../fleet/labels.js";
import type { Additions } from "./additions.js";
import { checkChangeable, checkVariableNames } from "./check-changeable.js";
import { checkSandboxSettings } from "./check-sandbox.js";
import { checkWork } from "./check-work.js";
import { commandFamilies } from "./command-families.js";
import { schemaPathOf } from "./file.js";
import { checkGuest } from "./guest.js";
import { need } from "./invalid.js";
import { isRemoteServerType } from "./remote-server.js";

/** Refuses a launch that is wrong in itself, naming the field. It looks at no file and no account. */
export function checkLaunch(launch: Launch): void {
  need(launch.sessionId !== "", "session_id", "is required");
  need(isId(launch.sessionId), "session_id", `must match ${idForm}`);
  need(launch.runtime === "" || launch.runtime === "acp", "runtime", 'must be "acp"');
  checkPaths(launch);
  need(launch.argv[0] !== "", "argv", "must start with a command");
  need(!launch.argv.some((word) => word.includes("\0")), "argv", "must not hold a NUL");
  checkLabels(launch);
  const problem = nodeLabelProblem(launch.nodeLabels, limits.nodeLabels);
  need(problem === undefined, "node_labels", problem ?? "");
  checkSupervision(launch);
  checkChangeable(launch);
  checkAdditions(launch);
  checkWork(launch);
  checkGuest(launch);
  checkSandboxSettings(launch, need);
  const signIn = launch.authenticate;
  need(!signIn || signIn.methodId, "authenticate.method_id", "is required");
  need(!signIn?.keyField || signIn.keyMeta, "authenticate.key_meta", "is required with key_field");
}

function checkPaths(launch: Launch): void {
  need(launch.worktree !== "", "worktree", "is required");
  need(!(launch.prompt && launch.promptPath), "prompt", "give this or prompt_path, not both");
  need(!(launch.charter && launch.charterPath), "charter", "give this or charter_path, not both");
  const paths = {
    worktree: [launch.worktree],
    additional_dirs: launch.additionalDirs,
    prompt_path: [launch.promptPath].filter(Boolean),
    charter_path: [launch.charterPath].filter(Boolean),
    record_path: [launch.recordPath].filter(Boolean),
    attach: launch.attach,
    result_schema: [schemaPathOf(launch)].filter(Boolean),
  };
  for (const [field, given] of Object.entries(paths)) {
    for (const path of given)
      need(isAbsolute(path) && !path.includes("\0"), field, "must be an absolute path");
  }
  for (const field of ["prompt", "charter"] as const) {
    const fits = Buffer.byteLength(launch[field]) <= limits.promptBytes;
    need(fits, field, `is larger than the limit of ${limits.promptBytes} bytes`);
  }
}

function checkLabels({ labels, taskId, provider, authKind }: Launch): void {
  need(Object.keys(labels).length <= limits.labels, "labels", `at most ${limits.labels} are allowed`);
  need(!("" in labels), "labels", "a name must not be empty");
  const short = {
    labels: Object.entries(labels).flat(),
    task_id: [taskId],
    provider: [provider],
    auth_kind: [authKind],
  };
  for (const [field, texts] of Object.entries(short)) {
    const fits = texts.every((text) => Buffer.byteLength(text) <= limits.labelBytes);
    need(fits, field, `is longer than the limit of ${limits.labelBytes} bytes`);
  }
}

function checkSupervision({ supervision, gate, prompt, promptPath }: Launch): void {
  need(supervision in SupervisionSchema.value, "supervision", "must be task, turn or interactive");
  need(
    prompt || promptPath || supervision === Supervision.INTERACTIVE,
    "prompt",
    "is empty; give this or prompt_path, unless interactive",
  );
  need(!gate || (supervision || Supervision.TASK) === Supervision.TASK, "gate", "needs task supervision");
}

export function checkAdditions({ askBefore, mcpServers }: Additions): void {
  mcpServers.forEach(checkMcpServer);
  for (const family of askBefore) {
    const known = commandFamilies.some((name) => name === family);
    need(known, "ask_before", `each must be one of ${commandFamilies.join(", ")}`);
  }
}

function checkMcpServer(server: McpServer, index: number, all: McpServer[]): void {
  const field = `mcp_servers[${index}]`;
  need(server.name, `${field}.name`, "is required");
  need(server.name !== "control", `${field}.name`, "control is the runtime's own server");
  need(all.findIndex(({ name }) => name === server.name) === index, `${field}.name`, "is used twice");
  need(["", "stdio", "http", "sse"].includes(server.type), `${field}.type`, "must be stdio, http or sse");
  checkVariableNames(`${field}.variables`, server.variables);
  const isFilledLater = server.variables.some((name) => server.url.includes(`\${${name}}`));
  if (isRemoteServerType(server.type))
    need(isFilledLater || URL.canParse(server.url), `${field}.url`, "must be a URL");
  else need(server.command, `${field}.command`, "is required, unless type is http or sse");
}
