// The question that `on_denied: ask` puts to a person, and what its answer means.
import { create } from "@bufbuild/protobuf";
import {
  Decision,
  RequestOrigin,
  type RuntimeRequest,
  RuntimeRequestSchema,
  type StoredRequest,
} from "../../../gen/jaah/runtime/v1/request_pb.js";
import { authorityOf, type Destination, parseDestination } from "./destination.js";

export type HostAnswer = "once" | "session" | "no" | "unanswered";

/** `caution` is a sentence on what kind of address it is. */
export function hostQuestion(destination: Destination, caution?: string): RuntimeRequest {
  const authority = authorityOf(destination);
  const question = {
    id: "network",
    header: authority,
    question: `Allow a connection to ${authority}?`,
    required: true,
    options: [
      { label: "Once", value: "once", description: "only what is waiting now" },
      { label: "For this session", value: "session" },
      { label: "No", value: "no" },
    ],
  };
  const message =
    `A program in the sandbox asks for a destination that is not allowed. ${caution ?? ""}`.trim();
  return create(RuntimeRequestSchema, { origin: RequestOrigin.NETWORK, message, questions: [question] });
}

/** The destination that a request asks about. An agent cannot give its own questions that origin. */
export function askedDestination({
  origin,
  questions,
}: Pick<StoredRequest, "origin" | "questions">): Destination | undefined {
  return origin === RequestOrigin.NETWORK ? parseDestination(questions[0]?.header ?? "") : undefined;
}

export function hostAnswerOf({ decision, answers }: Pick<StoredRequest, "decision" | "answers">): HostAnswer {
  if (decision === Decision.DECLINE) return "no";
  if (decision !== Decision.ACCEPT) return "unanswered";
  const value = answers.network?.values[0];
  return value === "once" || value === "session" ? value : "no";
}
