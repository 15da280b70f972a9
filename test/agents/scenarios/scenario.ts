import type { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { Ability } from "../../../services/shared/agents/profile/profile.js";
import type { Stage } from "../../support/real-agent.js";

export type Level = Ability["support"];

/** How far each capability was seen to work. */
export type Found = Record<string, Level>;

/** By default the agent runs as the test's own user, under another id. */
export interface StagedUser {
  asRoot?: boolean;
  /** Also if root runs the test. See `ordinary-user.ts`. */
  asOrdinaryUser?: boolean;
  /** As root, with podman. */
  inContainers?: boolean;
}

/** A few runs of a real agent, which find out how far some capabilities work. */
export interface Scenario extends StagedUser {
  title: string;
  authKind: AuthKind;
  /** The capabilities for which `run` gives a level. It may leave out one that the catalogue denies. */
  proves: string[];
  run(stage: Stage): Promise<Found>;
}
