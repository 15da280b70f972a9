import type { Command } from "commander";
import { IntentType } from "../../../gen/jaah/runtime/v1/intent_pb.js";
import { SessionSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { newId } from "../../shared/base/ids.js";
import { type FormatFlag, formatFlag } from "../arguments/flags.js";
import { waitUntilClosed } from "../calls/closing.js";
import { connect } from "../connection/connect.js";
import { summaryLines } from "../render/ending.js";
import { lookOf } from "../render/style.js";
import { printJson, printLines } from "../terminal/output.js";

export function addClose(program: Command): void {
  program
    .command("close")
    .description("end a run, and wait until it has gone")
    .argument("<id>", "the session")
    .addOption(formatFlag())
    .action(close);
}

async function close(sessionId: string, { format }: FormatFlag, command: Command): Promise<void> {
  const node = await connect(command);
  try {
    await node.client.sendIntent({ sessionId, intent: { id: newId(8), type: IntentType.CLOSE } });
  } catch (error) {
    if (reasonOf(error) !== "SESSION_ENDING") throw error;
  }
  const session = await waitUntilClosed(node, sessionId);
  if (format === "json") return printJson(SessionSchema, [session]);
  await printLines(summaryLines(session, lookOf(process.stdout)));
}
