import { Command } from "commander";
import { version } from "../shared/base/installation.js";
import { inert } from "../shared/base/terminal-text.js";
import { addConnectionFlags } from "./connection/connect.js";

type LoadCommand = () => Promise<(program: Command) => void>;

/** The commands by their heading in the help, and then by name. */
const groups: Record<string, Record<string, LoadCommand>> = {
  "Start a run:": {
    run: async () => (await import("./commands/run.js")).addRun,
    batch: async () => (await import("./commands/batch.js")).addBatch,
    resume: async () => (await import("./commands/resume.js")).addResume,
    record: async () => (await import("./commands/record.js")).addRecord,
    acp: async () => (await import("./commands/acp.js")).addAcp,
  },
  "Watch:": {
    web: async () => (await import("./commands/web.js")).addWeb,
    ps: async () => (await import("./commands/ps.js")).addPs,
    show: async () => (await import("./commands/show.js")).addShow,
    events: async () => (await import("./commands/events.js")).addEvents,
    wait: async () => (await import("./commands/wait.js")).addWait,
    report: async () => (await import("./commands/report.js")).addReport,
    search: async () => (await import("./commands/search.js")).addSearch,
    nodes: async () => (await import("./commands/nodes.js")).addNodes,
  },
  "Control:": {
    attach: async () => (await import("./commands/attach.js")).addAttach,
    steer: async () => (await import("./commands/steer.js")).addSteer,
    interrupt: async () => (await import("./commands/interrupt.js")).addInterrupt,
    close: async () => (await import("./commands/close.js")).addClose,
    requests: async () => (await import("./commands/requests.js")).addRequests,
    answer: async () => (await import("./commands/answer.js")).addAnswer,
  },
  "Review and land:": {
    diff: async () => (await import("./commands/diff.js")).addDiff,
    land: async () => (await import("./commands/land.js")).addLand,
    rm: async () => (await import("./commands/rm.js")).addRm,
  },
  "Look after the node:": {
    accounts: async () => (await import("./commands/accounts.js")).addAccounts,
    usage: async () => (await import("./commands/usage.js")).addUsage,
    providers: async () => (await import("./commands/providers.js")).addProviders,
    doctor: async () => (await import("./commands/doctor.js")).addDoctor,
    prune: async () => (await import("./commands/prune.js")).addPrune,
    service: async () => (await import("./commands/service.js")).addService,
  },
};

/**
 * A command's action sets `process.exitCode` or throws; it never exits by itself.
 * If the command line's first word names a command, the program has only that, which saves loading the others.
 */
export async function createProgram(firstWord: string = ""): Promise<Command> {
  const namesCommand = Object.values(groups).some((commands) => Object.hasOwn(commands, firstWord));
  const program = new Command("jaah")
    .description("Run coding agents unattended, and watch, steer and answer them.")
    .version(version)
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError("Add --help to see the usage.")
    .configureOutput({ outputError: (text, write) => write(inert(text).replace(/^error:/, "jaah:")) })
    .addHelpText("after", '\nTry it without a key:\n  jaah run --agent demo "Show me a run."');
  addConnectionFlags(program);
  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const [name, load] of Object.entries(commands)) {
      if (namesCommand && name !== firstWord) continue;
      const addCommand = await load();
      addCommand(program);
    }
  }
  return program.helpCommand(true);
}
