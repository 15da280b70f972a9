import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import type { HostAttachResponse } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import type { Profile } from "../../../services/shared/agents/profile/profile.js";
import { withVariables } from "../../../services/shared/launch/passed-env.js";
import { authorityOf, destinationOfUrl } from "../../../services/shared/sandbox/destination.js";
import { hostPatternProblem } from "../../../services/shared/sandbox/host-patterns.js";

/** The launch's own `allow_host`, with what its MCP servers and its login need. A key's calls take the gateway. */
export function allowedHostsOf(
  launch: Launch,
  { account, passedEnv }: HostAttachResponse,
  { login }: Pick<Profile, "login">,
): string[] {
  const isLogin = account?.authKind === AuthKind.LOGIN;
  const urls = [
    ...launch.mcpServers.map((server) => withVariables(server, passedEnv).url),
    ...(isLogin && account.baseUrl ? [account.baseUrl] : []),
  ];
  const ofUrls = urls
    .flatMap((url) => destinationOfUrl(url) ?? [])
    .map(authorityOf)
    // Such as 0.0.0.0. A connection to it is refused like any other, and the refusal is an event.
    .filter((value) => hostPatternProblem(value) === undefined);
  return [...new Set([...launch.allowHost, ...ofUrls, ...(isLogin ? (login?.hosts ?? []) : [])])];
}
