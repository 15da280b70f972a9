import { type Account, AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { CustomProfile, Launch } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { usesMarker, withAuthenticate } from "../../shared/agents/custom.js";
import type { Profile, SetupContext } from "../../shared/agents/profile/profile.js";
import { profileFor } from "../../shared/agents/registry.js";
import { hasGuest } from "../../shared/launch/guest.js";
import { need } from "../../shared/launch/invalid.js";
import type { Accounts } from "../accounts/accounts.js";

interface Fit {
  launch: Launch;
  profile: Profile;
  custom: CustomProfile | undefined;
  /** Those of the launch's accounts that exist. A missing one is left to the attempt, which fails closed. */
  known: Account[];
}

/** Refuses a launch that asks for what its agent or its accounts cannot give. */
export function checkFit(
  accounts: Pick<Accounts, "get">,
  launch: Launch,
  custom: CustomProfile | undefined,
): void {
  const own = profileFor(launch.provider, custom);
  const profile = launch.authenticate ? withAuthenticate(own, launch.authenticate) : own;
  const fit = { launch, profile, custom, known: launch.accounts.flatMap((slug) => accounts.get(slug) ?? []) };
  checkAccounts(fit);
  checkModel(fit);
  checkBudgets(fit);
  checkVariables(fit);
  need(
    launch.resultSchema === undefined || profile.mcpTools !== "none",
    "result_schema",
    `${profile.name} takes no MCP tools, so it could give no result; leave it out, or choose another agent`,
  );
  const canHold = launch.askBefore.length === 0 || !profile.neverAsks;
  need(
    canHold,
    "ask_before",
    `${profile.name} never asks before it acts, so nothing could be held back; leave it out, or give jaah acp --ask-before none`,
  );
}

function hasKey({ authKind }: Account): boolean {
  return authKind === AuthKind.API_KEY;
}

function checkAccounts({ launch, profile, custom, known }: Fit): void {
  const hasAccount = launch.accounts.length > 0;
  need(
    hasAccount || !launch.authenticate?.keyMeta,
    "authenticate",
    "needs an account in accounts, to take the key from",
  );
  const needsGateway = custom !== undefined && usesMarker(custom, "placeholder");
  need(
    (hasAccount && known.every(hasKey)) || !needsGateway,
    "accounts",
    `${profile.name} has only a placeholder for a key; name an account that has one`,
  );
  for (const account of known) {
    const { slug, provider, keyHeader } = account;
    const isForAgent = !provider || provider === launch.provider || provider === custom?.extends;
    need(isForAgent, "accounts", `${slug} is an account for ${provider}, so its key goes to no other agent`);
    need(
      !hasKey(account) || profile.key.delivery !== "none",
      "accounts",
      `this agent has no known way to take the key of ${slug}; set authenticate, or give its profile a gateway`,
    );
    if (launch.sandbox) checkSandboxed(account, profile);
    need(
      hasKey(account) || !hasGuest(launch),
      "accounts",
      `${slug} is a login, whose folder stays outside a container or a launcher's guest; use an account with a key`,
    );
    need(
      !keyHeader || profile.gateway,
      "accounts",
      `${slug} has a key header, and this agent does not use the gateway`,
    );
  }
}

function checkSandboxed(account: Account, { gateway, login }: Profile): void {
  const { slug } = account;
  if (hasKey(account))
    need(
      gateway,
      "accounts",
      `this agent would hold the key of ${slug}, and none does in a sandbox; give its profile a gateway`,
    );
  else need(login, "accounts", `this agent has no known way to take the login ${slug} into a sandbox`);
}

function checkModel({ launch: { model }, profile, custom, known }: Fit): void {
  const isFilledIn = custom !== undefined && usesMarker(custom, "model");
  const isNeeded = isFilledIn || (profile.needsModel && known.some(hasKey));
  need(model !== "" || !isNeeded, "model", `is required: ${profile.name} has none to fall back on`);
  // It goes as it is into files and commands of any syntax.
  need(!isFilledIn || /^[\w.,:/@+=[\]-]+$/.test(model), "model", "has only letters, digits and .,:/@+=[]_-");
}

function checkBudgets({ launch, profile: { name, reports, gateway }, known }: Fit): void {
  if (gateway && launch.accounts.length > 0 && known.every(hasKey)) return;
  const advice = gateway ? "use an account with a key" : "use another limit";
  const { maxTokens, maxCostUsd } = launch.limits ?? {};
  need(
    maxTokens === undefined || reports.tokens !== false,
    "limits.max_tokens",
    `${name} does not report all of its tokens; ${advice}`,
  );
  need(
    maxCostUsd === undefined || reports.cost !== false,
    "limits.max_cost_usd",
    `${name} reports no cost; ${advice}`,
  );
}

function checkVariables(fit: Fit): void {
  const { launch, profile, known } = fit;
  for (const account of launch.accounts.length > 0 ? known : [undefined]) {
    const forced = profile.setup?.(contextFor(fit, account)).forcedEnv ?? {};
    // A value that the profile only takes up, or comes to by itself, is not lost.
    const given = Object.keys(launch.env).filter((name) => launch.env[name] !== forced[name]);
    const lost = [...given, ...launch.passEnv].find((name) => Object.hasOwn(forced, name));
    const when = account ? `with the account ${account.slug}` : "for this launch";
    need(lost === undefined, "env", `${profile.name} must have its own ${lost} ${when}; take it out`);
  }
}

/** As the host will set the agent up, apart from the places that only it knows. */
function contextFor({ launch, profile }: Fit, account: Account | undefined): SetupContext {
  const ownFolder = "/home-of-the-session";
  const usesGateway = account !== undefined && hasKey(account) && profile.gateway !== undefined;
  const loginDir = account?.loginDir;
  return {
    env: launch.env,
    home: account && (loginDir ? { path: loginDir, kind: "login" } : { path: ownFolder, kind: "private" }),
    ownFolder,
    baseUrl: usesGateway ? "http://gateway.invalid" : account?.baseUrl,
    asking: launch.askBefore.length > 0,
    model: launch.model || undefined,
  };
}
