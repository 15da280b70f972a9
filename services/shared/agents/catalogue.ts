import type { MessageInitShape } from "@bufbuild/protobuf";
import { AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import { type ClaimSchema, Support } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { no, works } from "./profile/abilities.js";
import type { Abilities, Ability, Profile } from "./profile/profile.js";

type Row = MessageInitShape<typeof ClaimSchema>;

const supports = { yes: Support.YES, partial: Support.PARTIAL, no: Support.NO } as const;

/** What is the same for every agent. */
const runtimeAbilities: Abilities = {
  container: {
    apiKey: works(),
    login: no("A login's folder stays outside a container or a launcher's guest. Use a key account."),
  },
};

/** What a provider can and cannot do here. A capability has one row, or one for each kind of account. */
export function claimsOf(profile: Profile): Row[] {
  return Object.entries({ ...profile.abilities, ...runtimeAbilities }).flatMap(([capability, ability]) =>
    "support" in ability
      ? [row(capability, AuthKind.UNSPECIFIED, ability)]
      : [row(capability, AuthKind.API_KEY, ability.apiKey), row(capability, AuthKind.LOGIN, ability.login)],
  );
}

function row(capability: string, authKind: AuthKind, { support, note }: Ability): Row {
  return { capability, authKind, support: supports[support], note };
}
