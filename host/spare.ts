import { text } from "node:stream/consumers";

/** Waits for the service to name this host's session on stdin. It names none when it has no more use for the host. */
export async function awaitSession(socket: string): Promise<string | undefined> {
  // Node loads this class on first use, which would be the first call.
  new Headers();
  const sessionId = await text(process.stdin);
  if (sessionId === "") return undefined;
  // So `ps` shows whose host this is.
  process.title = `jaah-acp-host.js --attach ${sessionId} --socket ${socket}`;
  return sessionId;
}
