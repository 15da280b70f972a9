import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AuthKind } from "../../gen/jaah/runtime/v1/account_pb.js";
import { Support } from "../../gen/jaah/runtime/v1/provider_pb.js";
import { claimsOf } from "../../services/shared/agents/catalogue.js";
import type { Profile } from "../../services/shared/agents/profile/profile.js";
import { profileFor } from "../../services/shared/agents/registry.js";
import type { Stage } from "../support/real-agent.js";
import { useAgent } from "./install.js";
import { type Kit, kitOf } from "./kit.js";
import { asking } from "./scenarios/asking.js";
import { budgets } from "./scenarios/budgets.js";
import { contained } from "./scenarios/contained.js";
import { life } from "./scenarios/life.js";
import { login } from "./scenarios/login.js";
import { sandboxed } from "./scenarios/sandboxed.js";
import { sandboxedLogin } from "./scenarios/sandboxed-login.js";
import type { Level, Scenario } from "./scenarios/scenario.js";
import { spillover } from "./scenarios/spillover.js";
import { tools } from "./scenarios/tools.js";
import { wrongKey } from "./scenarios/wrong-key.js";

function scenariosFor(profile: Profile, kit: Kit): Scenario[] {
  const onLogin = kit.login ? [login, ...(profile.login ? [sandboxedLogin] : [])] : [];
  return [life, budgets, wrongKey, spillover, tools, asking, sandboxed, contained, ...onLogin];
}

const levels = { [Support.YES]: "yes", [Support.PARTIAL]: "partial", [Support.NO]: "no" };

function covers({ authKind, proves }: Scenario, claim: ReturnType<typeof claimsOf>[number]): boolean {
  return proves.includes(claim.capability) && [AuthKind.UNSPECIFIED, authKind].includes(claim.authKind);
}

/** What the catalogue says that a scenario will find. */
function claimedLevels(profile: Profile, scenario: Scenario): Record<string, Level> {
  const claims = claimsOf(profile).filter((claim) => covers(scenario, claim));
  return Object.fromEntries(claims.map(({ capability, support }) => [capability, levels[support]]));
}

/** The capabilities that a profile says work, in whole or in part, and that no scenario looks at. */
export function unprovedClaims(profile: Profile, kit: Kit): string[] {
  return claimsOf(profile)
    .filter(({ support }) => support !== Support.NO)
    .filter((claim) => !scenariosFor(profile, kit).some((scenario) => covers(scenario, claim)))
    .map(({ capability }) => capability);
}

/**
 * A test for each scenario, which passes if it finds just what the catalogue says: no less and no more. It must be
 * awaited, and gives the way to stage the agent in further tests.
 */
export async function proveCatalogue(agent: string): Promise<ReturnType<typeof useAgent>> {
  const stageAgent = useAgent(agent);
  for (const scenario of scenariosFor(profileFor(agent), await kitOf(agent))) {
    test(`${agent} ${scenario.title}`, async () => {
      const stage = await stageAgent(scenario);
      const found = await scenario.run(stage).catch(async (error) => {
        await showSessions(stage);
        throw error;
      });
      const { onKey = [], onLogin = [] } = stage.kit.unsteady ?? {};
      for (const name of scenario.authKind === AuthKind.LOGIN ? onLogin : onKey)
        if (found[name] === "yes") found[name] = "partial";
      const claimed = Object.entries(claimedLevels(profileFor(agent), scenario));
      expect(found).toEqual(
        Object.fromEntries(claimed.filter(([name, level]) => name in found || level !== "no")),
      );
    });
  }
  return stageAgent;
}

/** The state folder is gone by the time that anyone reads a failure. */
async function showSessions({ node, model }: Stage): Promise<void> {
  const folder = join(node.home, "sessions");
  for (const sessionId of existsSync(folder) ? readdirSync(folder) : [])
    console.error((await node.jaah(["events", sessionId])).stdout);
  const calls = model.calls.map(
    ({ path, model, isTurn, bill }) =>
      `${path} ${model} ${isTurn ? "turn" : "side"} ${bill ? "billed" : "-"}`,
  );
  console.error(calls.join("\n"));
}
