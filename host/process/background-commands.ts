import type { McpServer } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { programCommand } from "../../services/shared/base/installation.js";
import { limits } from "../../services/shared/base/limits.js";
import type { Redactor } from "../../services/shared/base/redaction.js";
import { visibleJson } from "../../services/shared/base/terminal-text.js";
import { descendantsOf, isSameProcess, type ProcessStat } from "../../services/shared/linux/proc.js";
import { imageOf } from "../../services/shared/linux/process-image.js";

/** Finds what the agent's commands have left running, so that the run's end can say that it was killed. */
export interface BackgroundCommands {
  /** Call it before the first prompt. What runs by then is the agent itself, and its servers. */
  markStart(reaperPid: number): void;
  onCommand(text: string | undefined): void;
  /** Call it before anything is killed. Only the first call looks. */
  look(): void;
  notes(): string[];
}

const shells: ReadonlySet<string> = new Set(["sh", "ash", "bash", "dash", "fish", "ksh", "zsh"]);

export function watchBackgroundCommands(redactor: Redactor, mcpServers: McpServer[]): BackgroundCommands {
  // An agent may start its MCP servers late.
  const serverCommands = [
    programCommand("control-mcp"),
    ...mcpServers.map(({ command, args }) => [command, ...args]),
  ]
    .map((words) => words.join(" "))
    .filter(Boolean);
  /** The latest commands' texts. */
  const commands: string[] = [];
  let ranCommand = false;
  let atStart: ProcessStat[] = [];
  let orphansParent = process.pid;
  let found: string[] | undefined;

  /** A command is started apart from the agent, or outlives its shell, or was announced in these words. */
  function isOfCommand(stat: ProcessStat, line: string): boolean {
    if (stat.parentPid === orphansParent) return true;
    if (!atStart.some(({ sessionId }) => sessionId === stat.sessionId)) return true;
    return commands.some((command) => command.includes(line) || line.includes(command));
  }

  function find(): string[] {
    const running = descendantsOf(process.pid).filter(({ zombie }) => !zombie);
    const lines: string[] = [];
    /** For each new process: whether it belongs to a command, and whether it or an ancestor is dealt with. */
    const known = new Map<number, "command" | "done">();
    for (const stat of running) {
      if (atStart.some((earlier) => isSameProcess(earlier, stat))) continue;
      const line = commandLineOf(stat);
      const ofParent = known.get(stat.parentPid);
      if (ofParent === "done" || serverCommands.some((server) => line.includes(server))) {
        known.set(stat.pid, "done");
      } else if (ofParent === "command" || isOfCommand(stat, line)) {
        // A shell with no child only waits for the next command.
        const isShell = shells.has(stat.comm);
        known.set(stat.pid, isShell ? "command" : "done");
        if (!isShell) lines.push(line);
      }
    }
    return lines;
  }

  return {
    markStart(reaperPid: number): void {
      orphansParent = reaperPid;
      atStart = descendantsOf(process.pid);
    },
    onCommand(text: string | undefined): void {
      ranCommand = true;
      if (!text?.trim() || text === commands.at(-1)) return;
      // A slice would keep the whole of a long text in memory.
      const isLong = text.length > limits.shortFieldLength;
      commands.push(isLong ? structuredClone(text.slice(0, limits.shortFieldLength)) : text);
      if (commands.length > limits.rememberedCommands) commands.shift();
    },
    look(): void {
      found ??= ranCommand ? find() : [];
    },
    notes(): string[] {
      if (!found?.length) return [];
      const named = found
        .slice(0, limits.namedCommands)
        .map((line) =>
          visibleJson(JSON.stringify(redactor.text(line).slice(0, limits.namedCommandLength).toWellFormed())),
        );
      const more = found.length > named.length ? ` and ${found.length - named.length} more` : "";
      return [`killed what was still running in the background: ${named.join(", ")}${more}`];
    },
  };
}

function commandLineOf({ pid, comm }: ProcessStat): string {
  const image = imageOf(pid);
  const words = typeof image === "string" ? undefined : image.cmdline;
  return (
    Buffer.from(words ?? "", "latin1")
      .toString()
      .replaceAll("\0", " ")
      .trim() || comm
  );
}
