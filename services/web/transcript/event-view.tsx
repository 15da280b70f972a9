// The events that stand alone in a transcript.
import {
  Ban,
  CircleAlert,
  CircleHelp,
  CircleStop,
  Globe,
  Hourglass,
  ListTodo,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import { ErrorClassSchema, EventStatus } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { NetworkDecision } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { visibleCommand, visibleProse } from "../../shared/base/visible-text.js";
import { isWarning } from "../../shared/events/warnings.js";
import { networkSentence } from "../../shared/sandbox/network-wording.js";
import { dotted, nameOf } from "../../shared/wording/figures.js";
import { stepsToShow } from "../../shared/wording/plan-steps.js";
import { kindOfRequest, requestSummary, resolutionOf } from "../requests/wording.js";
import { Moment } from "../ui/facts.js";
import { AttemptEnd, AttemptStart } from "./attempts.js";
import { Note } from "./entry.js";
import { planProgress, Steps } from "./plan.js";
import { Prompt, Said } from "./prompt.js";
import type { Row } from "./rows.js";

export function EventView({ row, isMarked }: { row: Row; isMarked: boolean }): ReactNode {
  const { event } = row;
  const { data } = event;
  switch (data.case) {
    case "sessionStart":
      return <AttemptStart event={event} start={data.value} />;
    case "sessionEnd":
      return <AttemptEnd attempt={event.attempt} end={data.value} />;
    case "turnStart":
      return <Prompt turn={data.value} isMarked={isMarked} />;
    case "userMessage":
      return <Said label="Steer · delivered" text={data.value.text} isMarked={isMarked} />;
    case "plan":
      return (
        <Note icon={ListTodo}>
          Plan {planProgress(data.value)}
          <Steps entries={stepsToShow(data.value, row.earlierPlan)} />
        </Note>
      );
    case "userInputRequest": {
      const isOpen = event.status === EventStatus.IN_PROGRESS;
      return (
        <Note icon={CircleHelp} tone={isOpen ? "yellow" : "grey"}>
          {/* While it is open, its card stands below the transcript. */}
          {(!isOpen || isMarked) && <p className="plain-text ink">{requestSummary(data.value)}</p>}
          {isOpen ? `${kindOfRequest(data.value)}: waiting for an answer` : resolutionOf(data.value)}
        </Note>
      );
    }
    case "approvalRequest":
      return (
        <Note icon={Ban} tone="yellow">
          Not allowed:{" "}
          <code>{visibleCommand(data.value.toolCall?.command ?? data.value.toolCall?.name ?? "a tool")}</code>
        </Note>
      );
    case "network":
      return (
        <Note icon={Globe} tone={data.value.decision === NetworkDecision.DENIED ? "yellow" : "grey"}>
          {visibleProse(networkSentence(data.value))}
        </Note>
      );
    case "rateLimit": {
      const { accountSlug, window, resetsAt } = data.value;
      return (
        <Note icon={Hourglass} tone="yellow">
          {visibleProse(dotted(`Usage limit${accountSlug ? ` on ${accountSlug}` : ""}`, window))} ·{" "}
          {resetsAt ? "resets " : "the reset time is unknown"}
          <Moment time={resetsAt} />
        </Note>
      );
    }
    case "error": {
      const message = visibleProse(data.value.message);
      if (isWarning(data.value.reason))
        return (
          <Note icon={TriangleAlert} tone="yellow">
            {message}
          </Note>
        );
      return (
        <Note icon={CircleAlert} tone="red">
          {nameOf(ErrorClassSchema, data.value.class)} error: {message}
        </Note>
      );
    }
    case "turnEnd": {
      const { stopReason = "end_turn" } = data.value;
      return (
        <Note icon={CircleStop} tone="yellow">
          {stopReason === "end_turn"
            ? "The turn did not finish"
            : `The turn stopped: ${visibleProse(stopReason)}`}
        </Note>
      );
    }
    default:
      return <Note icon={CircleHelp}>An event of a newer kind, which the service could not read</Note>;
  }
}
