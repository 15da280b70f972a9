import { Decision, RequestOrigin, type StoredRequest } from "../../gen/jaah/runtime/v1/request_pb.js";
import { authorityOf } from "../../services/shared/sandbox/destination.js";
import {
  askedDestination,
  type HostAnswer,
  hostAnswerOf,
} from "../../services/shared/sandbox/host-question.js";
import type { AskedCall } from "../events/asked-call.js";

/** Calls that a person allowed after the attempt that asked had given up its slot. Each holds once. */
export interface Allowances {
  note(answered: StoredRequest): void;
  /** Uses up the allowance for this very call, if there is one. */
  take(call: AskedCall): boolean;
  /** The same for what a person said about a sandbox's destination. */
  takeHostAnswer(authority: string): HostAnswer | undefined;
}

export function isAllowed({ decision, answers }: Pick<StoredRequest, "decision" | "answers">): boolean {
  return decision === Decision.ACCEPT && answers.permission?.values[0] === "allow_once";
}

/** Agents word a call's description anew each time, so only the details that change what it does are compared. */
const tellingDetail = /^\w*(cwd|dir|directory|dir_?path|env|environment|shell|permissions)\w*: /i;

function identityOf(command: string, details: string): string {
  const telling = details.split("\n").filter((line) => tellingDetail.test(line));
  return JSON.stringify([command, telling.sort()]);
}

export function createAllowances(): Allowances {
  const allowed: string[] = [];
  const hostAnswers = new Map<string, HostAnswer>();
  return {
    takeHostAnswer(authority: string): HostAnswer | undefined {
      const answer = hostAnswers.get(authority);
      hostAnswers.delete(authority);
      return answer;
    },
    note(answered: StoredRequest): void {
      const destination = askedDestination(answered);
      if (destination) hostAnswers.set(authorityOf(destination), hostAnswerOf(answered));
      const command = answered.toolCall?.command;
      if (answered.origin === RequestOrigin.PERMISSION && isAllowed(answered) && command)
        allowed.push(identityOf(command, answered.message ?? ""));
    },
    take({ command, commands, details }: AskedCall): boolean {
      // A call that does not give its command cannot be known again, and is asked about anew.
      if (command === undefined || commands.length === 0) return false;
      const index = allowed.indexOf(identityOf(command, details.join("\n")));
      if (index >= 0) allowed.splice(index, 1);
      return index >= 0;
    },
  };
}
