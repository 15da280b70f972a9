import type { GetStatusResponse } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { version } from "../../shared/base/installation.js";

/** Whether one release came before another. False if either is no version number. */
export function isOlder(release: string, than: string): boolean {
  const first = parse(release);
  const second = parse(than);
  if (first === undefined || second === undefined) return false;
  if (first.numbers !== second.numbers) return comesFirst(first.numbers, second.numbers);
  if (first.preRelease === undefined) return false;
  return second.preRelease === undefined || comesFirst(first.preRelease, second.preRelease);
}

function parse(release: string): { numbers: string; preRelease?: string } | undefined {
  const [, numbers, preRelease] = /^(\d+\.\d+\.\d+)(?:-([^+]+))?(?:\+.+)?$/.exec(release) ?? [];
  return numbers === undefined ? undefined : { numbers, preRelease };
}

function comesFirst(first: string, second: string): boolean {
  return first.localeCompare(second, "en", { numeric: true }) < 0;
}

/** Why this release's service should take a running one's place, if it should. */
export function whyOutdated(
  status: Pick<GetStatusResponse, "version" | "missingNodejsPath">,
): string | undefined {
  if (status.version === version)
    return status.missingNodejsPath && `its Node has gone from ${status.missingNodejsPath}`;
  return isOlder(status.version, version) ? `it was ${status.version} and jaah is ${version}` : undefined;
}
