import type { Logger } from "pino";
import { messageOf } from "../../shared/base/errors.js";
import { Damage } from "./line-file.js";

/** Whether writes reach the disk: the node's latest, and each session's own. */
export interface WriteHealth {
  readonly node: { storageError?: string };
  /** Runs a write, and notes for the node how it went. */
  watch(write: () => Promise<void>): Promise<void>;
  errorOf(sessionId: string): string | undefined;
  /** Keeps a session's first failure, and says whether this is it. */
  noteFailure(sessionId: string, error: unknown): boolean;
  forget(sessionId: string): void;
}

export function createWriteHealth(log: Logger): WriteHealth {
  const node: WriteHealth["node"] = {};
  const errors = new Map<string, string>();
  return {
    node,
    async watch(write: () => Promise<void>): Promise<void> {
      try {
        await write();
        node.storageError = undefined;
      } catch (error) {
        if (error instanceof Damage) throw error;
        if (node.storageError === undefined) log.error({ cause: messageOf(error) }, "writes are failing");
        node.storageError = messageOf(error);
        throw error;
      }
    },
    errorOf: (sessionId) => errors.get(sessionId),
    noteFailure(sessionId: string, error: unknown): boolean {
      if (errors.has(sessionId)) return false;
      errors.set(sessionId, messageOf(error));
      return true;
    },
    forget: (sessionId) => errors.delete(sessionId),
  };
}
