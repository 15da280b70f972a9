import type { PermissionOption } from "@agentclientprotocol/sdk";
import { Decision } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { requestCall } from "../transcript/requests.js";
import { choose, type Dialog, type DialogReply } from "./dialog.js";

const options: PermissionOption[] = [
  { optionId: "once", name: "Allow once", kind: "allow_once" },
  { optionId: "session", name: "Allow for this session", kind: "allow_always" },
  { optionId: "no", name: "No", kind: "reject_once" },
];

/** Asks about a sandbox's destination. It hangs on a call of its own, and never on the command that connects. */
export async function askAboutHost(dialog: Dialog): Promise<DialogReply | undefined> {
  const chosen = await choose(dialog, requestCall(dialog.request), options);
  if (chosen === undefined) return undefined;
  return { decision: Decision.ACCEPT, answers: { network: { values: [chosen] } } };
}
