import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { allowedHostsOf } from "./allowed-hosts.js";

const baseUrl = "https://models.example/v1";
const filledIn = { url: `https://\${HOST}/mcp`, variables: ["HOST"] };

// biome-ignore format: a row reads best on one line
test.each([
  ["MCP servers' URLs", [{ url: "http://LOCALHOST:7000/mcp" }, filledIn, { command: "stdio" }], undefined, ["localhost:7000", "mcp.example:443"]],
  ["no wildcard that a URL holds", [{ url: "https://*.example.com/" }], undefined, []],
  ["a login's hosts and base URL", [], { authKind: AuthKind.LOGIN, baseUrl }, ["models.example:443", "vendor.example"]],
  ["nothing for a key, whose calls take the gateway", [], { authKind: AuthKind.API_KEY, baseUrl }, []],
])("beside the launch's own hosts, a sandbox allows %s", (_, mcpServers, account, more) => {
  const launch = create(LaunchSchema, { allowHost: ["npm"], mcpServers });
  const attachment = { account, passedEnv: { HOST: "mcp.example" } };
  expect(allowedHostsOf(launch, attachment, { login: { hosts: ["vendor.example"] } })).toEqual(["npm", ...more]);
});
