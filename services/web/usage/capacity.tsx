// What runs can draw on: accounts, and in a fleet nodes.
import type { ReactNode } from "react";
import { type Account, AuthKind } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { FleetNode } from "../../../gen/jaah/runtime/v1/fleet_pb.js";
import { limits } from "../../shared/base/limits.js";
import { dotted } from "../../shared/wording/figures.js";
import { local } from "../api/clients.js";
import { listAccounts } from "../api/lists.js";
import { useLoad } from "../api/use-load.js";
import { Moment } from "../ui/facts.js";
import { Panel } from "./panel.js";

export function Accounts({ inFleet }: { inFleet: boolean }): ReactNode {
  const loaded = useLoad(listAccounts, limits.consolePollMs);
  const empty = inFleet ? (
    "Each node keeps its own accounts."
  ) : (
    <>
      No accounts. Add one with <code>jaah accounts add</code>.
    </>
  );
  return (
    <Panel title="Accounts" loaded={loaded} empty={empty}>
      {(accounts) => accounts.length > 0 && <ul className="standing-list">{accounts.map(accountLine)}</ul>}
    </Panel>
  );
}

function accountLine({ slug, provider, authKind, limitedUntil, resetKnown }: Account): ReactNode {
  return (
    <li key={slug}>
      <strong>{slug}</strong>
      <span className="grey">
        {dotted(provider ?? "any agent", authKind === AuthKind.LOGIN ? "login" : "key")}
      </span>
      {limitedUntil ? (
        <span className="state yellow">
          limited, {resetKnown ? "lifts" : "tried again"} <Moment time={limitedUntil} />
        </span>
      ) : (
        <span className="state green">ready</span>
      )}
    </li>
  );
}

const listNodes = async (signal: AbortSignal): Promise<FleetNode[]> =>
  (await local.listNodes({}, { signal })).nodes;

export function Nodes(): ReactNode {
  return (
    <Panel
      title="Nodes"
      loaded={useLoad(listNodes, limits.consolePollMs)}
      empty="No node has joined the fleet."
    >
      {(nodes) => nodes.length > 0 && <ul className="standing-list">{nodes.map(nodeLine)}</ul>}
    </Panel>
  );
}

function nodeLine({ name, runs, version, labels, reachable, stopped, seenAt }: FleetNode): ReactNode {
  const pairs = Object.entries(labels)
    .filter(([key]) => key !== "node")
    .map((pair) => pair.join("="));
  const load =
    runs && dotted(`${runs.live} of ${runs.max} slots`, runs.queued > 0 && `${runs.queued} queued`);
  return (
    <li key={name}>
      <strong>{name}</strong>
      <span className="grey">{dotted(load, version, ...pairs)}</span>
      {reachable ? (
        <span className="state green">reachable</span>
      ) : (
        <span className={stopped ? "state grey" : "state red"}>
          {stopped ? "stopped" : "unreachable, last seen"} <Moment time={seenAt} />
        </span>
      )}
    </li>
  );
}
