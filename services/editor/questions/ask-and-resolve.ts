import type { UserInputRequest } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { Decision, RequestOrigin } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { reasonOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { show } from "../connection/editor.js";
import { failureNotice } from "../transcript/notices.js";
import { askPermission, type Dialog, type DialogReply } from "./dialog.js";
import { askByForm } from "./form.js";
import { askAboutHost } from "./host-dialog.js";
import { askOneByOne } from "./one-by-one.js";

/** Whether the agent's turn stands still until the request is resolved. */
export function holdsTurn({ origin }: UserInputRequest): boolean {
  return [RequestOrigin.ELICITATION, RequestOrigin.PERMISSION, RequestOrigin.NETWORK].includes(origin);
}

/**
 * Asks a request and resolves it, and says whether it did. Without an answer, only a request that holds the
 * agent up is cancelled: a dialog that is clicked away must not fail a gate or send the agent off alone.
 */
export async function askAndResolve(node: NodeConnection, dialog: Dialog): Promise<boolean> {
  const { editor, sessionId, request, signal } = dialog;
  for (let tries = 1; ; ) {
    try {
      const reply = tries > limits.editorAnswerTries ? undefined : await replyTo(dialog);
      if (signal.aborted || (reply === undefined && !holdsTurn(request))) return false;
      await node.client.answerRequest({ requestId: request.requestId, decision: Decision.CANCEL, ...reply });
      return true;
    } catch (error) {
      const reason = reasonOf(error);
      if (signal.aborted) return false;
      if (reason === "REQUEST_RESOLVED" || reason === "SESSION_ENDING") return true;
      await show(editor, sessionId, [failureNotice(error)]);
      if (tries > limits.editorAnswerTries) return false;
      // A person may mistype as often as they like, but an editor that answers by itself must not loop.
      const isInvalidAnswer = reason === "ANSWER_INVALID" || reason === "KEY_IN_MESSAGE";
      if (!isInvalidAnswer) tries = Number.POSITIVE_INFINITY;
      else if (!dialog.wasTyped()) tries++;
    }
  }
}

async function replyTo(dialog: Dialog): Promise<DialogReply | undefined> {
  const { request, editor, signal } = dialog;
  if (request.origin === RequestOrigin.PERMISSION) return askPermission(dialog);
  if (request.origin === RequestOrigin.NETWORK) return askAboutHost(dialog);
  if (!editor.takesForms) return askOneByOne(dialog);
  return askByForm(dialog).catch(() => (signal.aborted ? undefined : askOneByOne(dialog)));
}
