// Which addresses are the Internet's, and which a sandbox reaches only if they are listed.
import ipaddr from "ipaddr.js";

export type AddressKind = "public" | "loopback" | "own" | "private" | "linkLocal" | "reserved";

/** What `localhost` stands for. No resolver is asked about it. */
export const localhostAddresses = ["127.0.0.1", "::1"];

export const localhostNames = ["localhost", ...localhostAddresses];

/** Clouds that serve an instance's credentials outside the link-local range: AWS, Google, Alibaba, Azure and Oracle. */
const metadataAddresses = [
  "fd00:ec2::254",
  "fd20:ce::254",
  "100.100.100.200",
  "168.63.129.16",
  "192.0.0.192",
];

const kindsOfRanges = new Map<string, AddressKind>([
  ["unicast", "public"],
  ["loopback", "loopback"],
  ["linkLocal", "linkLocal"],
  ["private", "private"],
  ["uniqueLocal", "private"],
  ["carrierGradeNat", "private"],
]);

const globalIpv6 = ipaddr.parseCIDR("2000::/3");
const nat64 = ipaddr.parseCIDR("64:ff9b::/96");

/** All addresses are in their parsed form. */
export function kindOf(address: string, ownAddresses: string[]): AddressKind {
  if (metadataAddresses.includes(address)) return "linkLocal";
  const parsed = ipaddr.parse(address);
  const isIpv6 = parsed.kind() === "ipv6";
  // On a network with only IPv6, every IPv4 address appears under this prefix.
  if (isIpv6 && parsed.match(nat64)) return kindOf(parsed.toByteArray().slice(-4).join("."), ownAddresses);
  const kind = kindsOfRanges.get(parsed.range()) ?? "reserved";
  if (kind === "public" && isIpv6 && !parsed.match(globalIpv6)) return "reserved";
  return (kind === "public" || kind === "private") && ownAddresses.includes(address) ? "own" : kind;
}
