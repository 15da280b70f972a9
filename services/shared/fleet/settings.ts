import { durationMs } from "@bufbuild/protobuf/wkt";
import type { FleetConfig } from "../../../gen/jaah/store/v1/config_pb.js";
import { idForm, isId } from "../base/ids.js";
import { limits } from "../base/limits.js";
import { nodeLabelProblem } from "./labels.js";

export const fleetFiles = [
  "passwordFile",
  "tokenFile",
  "credsFile",
  "caFile",
  "certFile",
  "keyFile",
] as const;

/** The most that JetStream allows. */
const maxReplicas = 5;

export function serversOf({ natsUrl }: FleetConfig): string[] {
  return natsUrl.split(",").map((server) => server.trim());
}

export function heartbeatMsOf({ heartbeat }: FleetConfig): number {
  return heartbeat ? durationMs(heartbeat) : limits.fleetHeartbeatMs;
}

export function checkFleet(
  fleet: FleetConfig,
  need: (holds: unknown, key: string, problem: string) => void,
): void {
  for (const server of serversOf(fleet)) {
    need(
      !server.includes("@"),
      "fleet.nats_url",
      "must hold no password or token; use password_file or token_file",
    );
    const url = URL.parse(server);
    const plain = url && /^(nats|tls):$/.test(url.protocol) && url.hostname && url.pathname.length <= 1;
    need(
      plain,
      "fleet.nats_url",
      'must be an address such as "nats://127.0.0.1:4222", or several with commas',
    );
  }
  need(fleet.node === "" || isId(fleet.node), "fleet.node", `must match ${idForm}`);
  const problem = nodeLabelProblem(fleet.labels, limits.labels);
  need(problem === undefined, "fleet.labels", problem ?? "");
  need(!("node" in fleet.labels), "fleet.labels", "node is set for you, to the node's name");
  need(fleet.node || Object.keys(fleet.labels).length === 0, "fleet.node", "is required with labels");

  need(!fleet.user === !fleet.passwordFile, "fleet", "user and password_file go together");
  need(!fleet.certFile === !fleet.keyFile, "fleet", "cert_file and key_file go together");
  const ways = [fleet.passwordFile, fleet.tokenFile, fleet.credsFile].filter(Boolean);
  need(ways.length <= 1, "fleet", "give only one of password_file, token_file and creds_file");

  const { replicas = 1, retention } = fleet;
  need(replicas >= 1 && replicas <= maxReplicas, "fleet.replicas", `must be from 1 to ${maxReplicas}`);
  const { maxBytes = limits.fleetEventBytes } = fleet;
  const isCap = maxBytes >= limits.fleetStreamMinBytes && maxBytes <= Number.MAX_SAFE_INTEGER;
  need(isCap, "fleet.max_bytes", `must be a number of bytes, from ${limits.fleetStreamMinBytes}`);
  const heartbeatMs = heartbeatMsOf(fleet);
  need(heartbeatMs >= 100 && heartbeatMs <= 60_000, "fleet.heartbeat", "must be from 100ms to 1m");
  const retentionMs = retention ? durationMs(retention) : limits.fleetRetentionMs;
  const fits = retentionMs >= 10 * heartbeatMs && retentionMs <= limits.longestDurationMs;
  need(fits, "fleet.retention", "must be from ten heartbeats to 365d");
}
