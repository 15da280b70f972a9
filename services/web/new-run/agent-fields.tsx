import { type ReactNode, use } from "react";
import type { Account } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { Provider } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { FormContext, SelectField, TextField } from "./fields.js";

/** An agent that needs no installing comes with Jaah, and is first choice only in the demo. */
export function usualAgent(providers: Provider[], isDemo: boolean): string {
  const installed = providers.filter((provider) => provider.installed);
  const preferred = installed.find(({ installCommand }) => (installCommand === undefined) === isDemo);
  return (preferred ?? installed[0])?.name ?? "";
}

export function AgentFields({
  providers = [],
  accounts = [],
}: {
  providers?: Provider[];
  accounts?: Account[];
}): ReactNode {
  const { agent } = use(FormContext).form;
  const agents = providers.map(({ name, installed }): [string, string] => [
    name,
    installed ? name : `${name} (not installed)`,
  ]);
  const fitting = accounts
    .filter(({ provider = agent }) => provider === agent)
    .map(({ slug }): [string, string] => [slug, slug]);
  return (
    <>
      <SelectField name="agent" label="Agent" choices={agents} />
      <SelectField name="account" label="Account" choices={[["", "Default"], ...fitting]} />
    </>
  );
}

/** Only a fleet's nodes know which agents and accounts they have. */
export function FleetAgentFields(): ReactNode {
  return (
    <>
      <TextField name="agent" label="Agent" placeholder="Its name on the nodes" />
      <TextField name="account" label="Account" placeholder="Default" />
    </>
  );
}
