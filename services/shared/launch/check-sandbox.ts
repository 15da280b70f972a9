import { isAbsolute } from "node:path";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { OnDeniedSchema } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { limits } from "../base/limits.js";
import { hostPatternProblem } from "../sandbox/host-patterns.js";

/** What a launch and config.toml's `[sandbox]` both have. */
export type SandboxSettings = Allowed & Partial<Pick<Launch, "readOnly" | "onDenied">>;

export type Allowed = Pick<Launch, "allowHost" | "allowPort" | "allowRead" | "allowWrite">;

/** The lists of both, with no entry twice. */
export function allAllowed(
  first: Partial<Allowed> | undefined,
  second: Partial<Allowed> | undefined,
): Allowed {
  const both = <T>(some: T[] = [], more: T[] = []): T[] => [...new Set([...some, ...more])];
  return {
    allowHost: both(first?.allowHost, second?.allowHost),
    allowPort: both(first?.allowPort, second?.allowPort),
    allowRead: both(first?.allowRead, second?.allowRead),
    allowWrite: both(first?.allowWrite, second?.allowWrite),
  };
}

type Need = (holds: unknown, field: string, problem: string) => void;

/** Without a capability, nothing in the sandbox can listen below it. */
export const lowestPort = 1024;

/** It looks at no file. */
export function checkSandboxSettings(settings: SandboxSettings, need: Need): void {
  const { allowHost, allowPort, allowRead, allowWrite, onDenied } = settings;
  const lists = {
    allow_host: allowHost,
    allow_port: allowPort,
    allow_read: allowRead,
    allow_write: allowWrite,
  };
  for (const [field, list] of Object.entries(lists))
    need(list.length <= limits.sandboxGrants, field, `at most ${limits.sandboxGrants} are allowed`);
  for (const pattern of allowHost) {
    const problem = hostPatternProblem(pattern);
    need(problem === undefined, "allow_host", problem ?? "");
  }
  for (const port of allowPort)
    need(
      port >= lowestPort && port <= 65_535,
      "allow_port",
      `${port} is no port from ${lowestPort} to 65535`,
    );
  for (const field of ["allow_read", "allow_write"] as const)
    for (const path of lists[field])
      need(isAbsolute(path) && !path.includes("\0"), field, "must be an absolute path");
  need(!onDenied || onDenied in OnDeniedSchema.value, "on_denied", "must be deny or ask");
}

/** The keys that a launch has set, of those that only a sandbox heeds. */
export function sandboxKeysIn({
  allowHost,
  allowPort,
  allowRead,
  allowWrite,
  readOnly,
  onDenied,
}: SandboxSettings): string[] {
  const isSet = {
    allow_host: allowHost.length > 0,
    allow_port: allowPort.length > 0,
    allow_read: allowRead.length > 0,
    allow_write: allowWrite.length > 0,
    read_only: readOnly,
    on_denied: onDenied,
  };
  return Object.entries(isSet).flatMap(([key, value]) => (value ? key : []));
}
