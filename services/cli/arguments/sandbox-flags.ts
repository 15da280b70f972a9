import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { OnDenied } from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
import { type Allowed, allAllowed } from "../../shared/launch/check-sandbox.js";
import { nonEmpty, repeated } from "./flags.js";

/** The flags that wall a run in. */
export interface SandboxFlags extends AllowFlags {
  sandbox?: boolean;
  readOnly?: boolean;
}

/** A resume takes these too. */
export interface AllowFlags extends Partial<Allowed> {
  onDenied?: keyof typeof onDeniedValues;
}

const onDeniedValues = { deny: OnDenied.DENY, ask: OnDenied.ASK };

export function addAllowFlags(command: Command): Command {
  return command
    .optionsGroup("Sandbox:")
    .option(
      "--allow-host <name[:port]>",
      "a destination, or npm, pypi, crates, go, maven or github (repeatable)",
      repeated,
    )
    .option("--allow-port <port>", "bring this port of the node's loopback inside (repeatable)", ports)
    .option("--allow-read <path>", "a further file or folder to read (repeatable)", paths)
    .option("--allow-write <path>", "a further file or folder to change (repeatable)", paths)
    .addOption(
      new Option("--on-denied <action>", "for any other destination (default: deny)").choices(
        Object.keys(onDeniedValues),
      ),
    );
}

export function addSandboxFlags(command: Command): Command {
  command
    .optionsGroup("Sandbox:")
    .option("--sandbox", "wall the run in: its folder, no home, no key and no network");
  return addAllowFlags(command).option("--read-only", "keep the agent from changing its folders");
}

function paths(value: string, earlier?: string[]): string[] {
  return repeated(resolve(nonEmpty(value)), earlier);
}

function ports(value: string, earlier: number[] = []): number[] {
  if (!/^\d{1,5}$/.test(value)) throw new InvalidArgumentError("Write a port's number, such as 5432.");
  return [...earlier, Number(value)];
}

export function withAllowFlags<Base extends Allowed & Pick<Launch, "onDenied">>(
  base: Base,
  flags: AllowFlags,
): Base {
  return {
    ...base,
    ...allAllowed(base, flags),
    onDenied: flags.onDenied ? onDeniedValues[flags.onDenied] : base.onDenied,
  };
}

export function withSandboxFlags(launch: Launch, flags: SandboxFlags): Launch {
  const { sandbox = launch.sandbox, readOnly = launch.readOnly } = flags;
  return { ...withAllowFlags(launch, flags), sandbox, readOnly };
}
