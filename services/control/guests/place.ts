/** A file or folder of the node's, at `path` in a guest. */
export interface GuestMount {
  source: string;
  path: string;
  isWritable: boolean;
}

/** What one attempt's guest is given. Paths are the node's. */
export interface GuestPlace {
  sessionId: string;
  attempt: number;
  /** No other start has it. */
  id: string;
  socket: string;
  worktree: string;
  workDir: string;
  /** The run's folders and what its git needs, each after any that it lies in. */
  mounts: GuestMount[];
}

export interface GuestCommands {
  /** The launcher in a user's words. */
  title: string;
  command: string[];
  stop: string[];
  attachMs: number;
}
