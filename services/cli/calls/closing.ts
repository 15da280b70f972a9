import type { Session } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { systemClock, timedOut, within } from "../../shared/base/clock.js";
import { refusal } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { NodeConnection } from "../../shared/client/node-connection.js";
import { getSession } from "./queries.js";
import { waitFor } from "./watch.js";

/** Waits for the end of a session whose close is stored. On a full disk no end can come, and it says so. */
export async function waitUntilClosed(node: NodeConnection, sessionId: string): Promise<Session> {
  const ended = waitFor(node, sessionId, "end");
  for (;;) {
    const session = await within(systemClock, limits.hostPollMs, ended);
    if (session !== timedOut) return session;
    const { storageError } = await getSession(node, sessionId);
    if (storageError === undefined) continue;
    throw refusal(
      "STORAGE_FAILED",
      `the close is stored, but the run's end cannot be: ${storageError}; make room, and it ends by itself`,
    );
  }
}
