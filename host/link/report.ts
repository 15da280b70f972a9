import { join } from "node:path";
import { create, toBinary } from "@bufbuild/protobuf";
import {
  EventsAppendRequestSchema,
  type ExitReport,
  type HostAttachResponse,
} from "../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { SpoolSchema } from "../../gen/jaah/store/v1/records_pb.js";
import { type Clock, timedOut, within } from "../../services/shared/base/clock.js";
import { limits } from "../../services/shared/base/limits.js";
import { realDisk, replaceFile } from "../../services/shared/state/disk.js";
import { spoolName } from "../../services/shared/state/paths.js";
import { sealSpool } from "../../services/shared/state/spool.js";
import type { Outbox } from "./outbox.js";
import type { ServiceLink } from "./service-link.js";

export interface ReportOptions {
  clock: Clock;
  link: ServiceLink;
  outbox: Outbox;
  attachment: HostAttachResponse;
  /** Aborts when the host is told to stop. */
  signalled: AbortSignal;
}

/**
 * Hands the last events and the exit report to the service, or to a spool file if no service comes. The
 * report is made last, so that it can tell of events that were refused.
 */
export async function deliverReport(
  { clock, link, outbox, attachment, signalled }: ReportOptions,
  report: () => ExitReport,
): Promise<void> {
  const { sessionId } = link;
  const delivered = outbox.flushed().then(() => link.call("attemptEnd", { sessionId, report: report() }));
  const startMs = clock.monotonicMs();
  // Whoever stops a host, as at a power-off, waits for it, and no service will come meanwhile.
  const isSpoolDue = (): boolean =>
    signalled.aborted
      ? link.lostForMs() > 0
      : Math.min(link.lostForMs(), clock.monotonicMs() - startMs) >= limits.spoolAfterMs;
  // A service that answers is waited for, even if its disk is full. So is any, if the events are too
  // many for a spool or the spool cannot be written.
  for (let waitMs: number = limits.hostPollMs; (await within(clock, waitMs, delivered)) === timedOut; ) {
    if (!isSpoolDue()) continue;
    waitMs = limits.backoffMaxMs;
    const batches = outbox.unsent()?.map((batch) => toBinary(EventsAppendRequestSchema, batch));
    if (batches === undefined || attachment.spoolKey.length === 0) continue;
    const file = sealSpool(create(SpoolSchema, { batches, report: report() }), attachment.spoolKey);
    const path = join(attachment.workDir, spoolName(attachment.attempt));
    const [written] = await Promise.allSettled([replaceFile(realDisk, path, file, { synced: true })]);
    if (written.status === "fulfilled") return;
  }
}
