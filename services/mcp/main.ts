// The `control` MCP server over stdio. It holds no credential: the service knows it by its descent from a host.
import { appendFileSync, existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../shared/base/errors.js";
import { controlServerInfo } from "../shared/client/control-tools.js";
import { toolsOfHost, toolsOfService } from "./tools.js";

const { values } = parseArgs({
  options: {
    socket: { type: "string", default: "" },
    url: { type: "string" },
    "listed-file": { type: "string" },
    "result-schema": { type: "boolean", default: false },
  },
});
const tools = values.url ? toolsOfHost(values.url) : toolsOfService(values.socket, values["result-schema"]);
const server = new Server(controlServerInfo, { capabilities: { tools: {} } });

let listedFile: string | undefined;

/** The host learns from this file that the agent has the tools. They work without it. */
async function tellHost(): Promise<void> {
  const file = values["listed-file"];
  if (file === undefined) return;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, "");
    listedFile = file;
  } catch (error) {
    process.stderr.write(`control: ${messageOf(error)}\n`);
  }
}

server.setRequestHandler(ListToolsRequestSchema, async () => {
  const listed = await tools.list();
  await tellHost();
  return listed;
});
server.setRequestHandler(CallToolRequestSchema, ({ params }) => tools.call(params.name, params.arguments));

// The host also learns that the agent has dropped this server.
process.once("SIGTERM", () => process.exit());
process.once("exit", () => listedFile && existsSync(listedFile) && appendFileSync(listedFile, "ended"));

void server.connect(new StdioServerTransport());
