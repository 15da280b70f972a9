// What the events of one item say of its span, and which events are only a moment in another span.
import { toJson } from "@bufbuild/protobuf";
import { type Value, ValueSchema } from "@bufbuild/protobuf/wkt";
import { CheckPhaseSchema, ErrorClassSchema, type Event } from "../../../gen/jaah/runtime/v1/event_pb.js";
import { DecisionSchema, RequestOriginSchema } from "../../../gen/jaah/runtime/v1/request_pb.js";
import { NetworkDecisionSchema } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { type Attributes, type Content, nameIn, noContent, shortName } from "./span.js";

export interface Described {
  name: string;
  attributes: Attributes;
}

/** Undefined for a kind that has no span. */
export function describeItem({ data, itemId, subagentId }: Event, content: Content): Described | undefined {
  function tool(
    given: string | undefined,
    input: () => unknown,
    output?: string,
    more?: Attributes,
  ): Described {
    const name = shortName(given) ?? "other";
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": itemId,
      "gen_ai.tool.call.arguments": content === noContent ? undefined : content(JSON.stringify(input())),
      "gen_ai.tool.call.result": content(output),
    };
    return { name: `execute_tool ${name}`, attributes: { ...attributes, ...more } };
  }

  switch (data.case) {
    case "commandExecution": {
      const { command, output, exitCode } = data.value;
      return tool("execute", () => ({ command }), output, { "process.exit.code": exitCode });
    }
    case "fileChange": {
      const { toolKind, paths, output } = data.value;
      return tool(toolKind ?? "edit", () => ({ paths }), output);
    }
    case "toolCall": {
      // The title is no name: it often quotes the arguments.
      const { name, toolKind, title, input, output } = data.value;
      return tool(name || toolKind, () => jsonOf(input) ?? { title }, output);
    }
    case "subagent":
      return {
        name: "invoke_agent subagent",
        attributes: {
          "gen_ai.operation.name": "invoke_agent",
          "gen_ai.agent.name": "subagent",
          "gen_ai.agent.description": content(data.value.title),
          "jaah.subagent.id": subagentId,
        },
      };
    case "check": {
      const { phase, command, output, exitCode } = data.value;
      return {
        name: `check ${nameIn(CheckPhaseSchema, phase)}`,
        attributes: {
          "process.exit.code": exitCode,
          "jaah.check.command": content(command),
          "jaah.check.output": content(output),
        },
      };
    }
    case "userInputRequest": {
      const { origin, requestId, decision, actor, questions } = data.value;
      return {
        name: `wait ${nameIn(RequestOriginSchema, origin) ?? "request"}`,
        attributes: {
          "jaah.request.id": requestId,
          "jaah.request.decision": nameIn(DecisionSchema, decision),
          "jaah.request.actor": actor,
          "jaah.request.questions": content(questions.map(({ question }) => question).join("\n")),
        },
      };
    }
    default:
      return undefined;
  }
}

function jsonOf(input: Value | undefined): unknown {
  return input && toJson(ValueSchema, input);
}

/** Undefined for a kind that is no span event. */
export function describeMoment({ data }: Event, content: Content): Described | undefined {
  switch (data.case) {
    case "userMessage":
      return { name: "jaah.steer", attributes: { "jaah.text": content(data.value.text) } };
    case "error": {
      const attributes = {
        "error.type": shortName(data.value.reason),
        "jaah.error.class": nameIn(ErrorClassSchema, data.value.class),
        "jaah.text": content(data.value.message),
      };
      return { name: "jaah.error", attributes };
    }
    case "network": {
      const { host, port, decision } = data.value;
      const attributes = {
        // An agent can put any words into the name of a host.
        "server.address": content(host),
        "server.port": port,
        "jaah.network.decision": nameIn(NetworkDecisionSchema, decision),
      };
      return { name: "jaah.network", attributes };
    }
    default:
      return undefined;
  }
}

export function isContinued({ data }: Event): boolean {
  return data.value !== undefined && "continued" in data.value && data.value.continued;
}
