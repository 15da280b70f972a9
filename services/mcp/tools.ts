// The two ways from the stdio server to its tools.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { AgentService } from "../../gen/jaah/runtime/v1/agent_service_pb.js";
import { systemClock } from "../shared/base/clock.js";
import { callAgentVerb } from "../shared/client/agent-verbs.js";
import { connectTo } from "../shared/client/connection.js";
import { type CallVerb, callTool, listTools, noSuchTool } from "../shared/client/control-tools.js";

export interface Tools {
  list(): Promise<{ tools: Tool[] }>;
  call(name: string, args?: Record<string, unknown>): Promise<CallToolResult>;
}

export function toolsOfService(socketPath: string, hasResultSchema: boolean): Tools {
  const client = connectTo(AgentService, { socketPath });
  const callVerb: CallVerb = (verb, args) => callAgentVerb(client, systemClock, verb, args);
  return {
    list: async () => ({ tools: await listTools(callVerb, hasResultSchema) }),
    async call(name, args): Promise<CallToolResult> {
      const result = await callTool(callVerb, name, args);
      if (result === undefined) throw new McpError(ErrorCode.InvalidParams, noSuchTool);
      return result;
    },
  };
}

/** In a sandbox there is no socket, and the host serves the same tools over HTTP. */
export function toolsOfHost(url: string): Tools {
  async function ask<Result>(method: string, params?: object): Promise<Result> {
    const sent = request(url, { method: "POST" }).end(
      JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    );
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const reply = (await json(response)) as { result: Result; error?: { code: number; message: string } };
    if (reply.error) throw new McpError(reply.error.code, reply.error.message);
    return reply.result;
  }
  return {
    list: () => ask("tools/list"),
    call: (name, args) => ask("tools/call", { name, arguments: args }),
  };
}
