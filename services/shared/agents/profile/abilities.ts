import type { Abilities, Ability } from "./profile.js";

export const works = (note?: string): Ability => ({ support: "yes", note });
export const partly = (note: string): Ability => ({ support: "partial", note });
export const no = (note: string): Ability => ({ support: "no", note });

/** A row about tokens or cost. On a key the gateway counts every call, and on a login only the agent can. */
export const counted = (login: Ability): Abilities[string] => ({ apiKey: works(), login });

/** The row `budget`. */
export const budget: Abilities[string] = {
  apiKey: works(),
  login: no("No call is held back. A budget rests on what the agent reports, mostly when a turn has ended."),
};

/** The row `sandbox`, for an agent that works there on a key. */
export const sandbox = (login: Ability): Abilities[string] => ({ apiKey: works(), login });

/** An agent keeps its conversations beside its login, so another login cannot reopen them by itself. */
export const loginSpillover = (historyFolder: string): Ability =>
  partly(`Only between logins whose \`${historyFolder}\` folders are links to one folder.`);
