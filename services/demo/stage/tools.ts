import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import type { AgentContext, PermissionOption, SessionUpdate, ToolCall } from "@agentclientprotocol/sdk";
import { stringAt } from "../../shared/base/json.js";

export interface DemoTurn {
  client: AgentContext;
  sessionId: string;
  signal: AbortSignal;
}

/** The demo's tool calls. Each really does what it reports. */
export interface DemoTools {
  /** Runs a file with Node, and gives its exit code. */
  runNode(folder: string, file: string): Promise<number>;
  /** Runs a shell command in the agent's folder, and gives its exit code. */
  run(command: string): Promise<number>;
  /** The same, if it is permitted. */
  runIfPermitted(command: string): Promise<number | undefined>;
  read(path: string): Promise<void>;
  /** Replaces or makes a file. */
  edit(path: string, newText: string): Promise<void>;
}

const permissionOptions: PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
];

function textContent(text: string): ToolCall["content"] {
  return [{ type: "content", content: { type: "text", text } }];
}

export function createTools(
  { client, sessionId, signal }: DemoTurn,
  report: (update: SessionUpdate) => Promise<void>,
): DemoTools {
  async function begin(facts: Omit<ToolCall, "toolCallId">): Promise<ToolCall> {
    const call = { toolCallId: randomUUID(), ...facts };
    await report({ sessionUpdate: "tool_call", ...call, status: "in_progress" });
    return call;
  }

  function end({ toolCallId }: ToolCall, facts: Partial<ToolCall>): Promise<void> {
    return report({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", ...facts });
  }

  function beginCommand(command: string): Promise<ToolCall> {
    return begin({ title: command, kind: "execute", rawInput: { command } });
  }

  async function execute(call: ToolCall, program: string, args: string[], cwd?: string): Promise<number> {
    const child = spawn(program, args, { cwd, signal, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const pipe of [child.stdout, child.stderr]) {
      pipe.setEncoding("utf8").on("data", (text: string) => {
        output += text;
      });
    }
    await once(child, "close");
    const exitCode = child.exitCode ?? 1;
    await end(call, {
      status: exitCode === 0 ? "completed" : "failed",
      content: textContent(output),
      _meta: { terminal_exit: { exit_code: exitCode } },
    });
    return exitCode;
  }

  return {
    runNode: async (folder, file) =>
      execute(await beginCommand(`node ${file}`), process.execPath, [file], folder),
    run: async (command) => execute(await beginCommand(command), "/bin/sh", ["-c", command]),

    async runIfPermitted(command) {
      const toolCall = await beginCommand(command);
      const request = { sessionId, toolCall, options: permissionOptions };
      const reply = await client.request("session/request_permission", request);
      if (stringAt(reply, "outcome", "optionId") === "allow")
        return execute(toolCall, "/bin/sh", ["-c", command]);
      await end(toolCall, { status: "failed" });
      return undefined;
    },

    async read(path) {
      const call = await begin({ title: `Read ${basename(path)}`, kind: "read", locations: [{ path }] });
      await end(call, { content: textContent(await readFile(path, "utf8")) });
    },

    async edit(path, newText) {
      const call = await begin({ title: `Edit ${basename(path)}`, kind: "edit", locations: [{ path }] });
      const oldText = await readFile(path, "utf8").catch(() => undefined);
      await writeFile(path, newText);
      await end(call, { content: [{ type: "diff", path, oldText, newText }] });
    },
  };
}
