import { type Duration, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { type Command, InvalidArgumentError, Option } from "commander";
import {
  type GetUsageResponse,
  UsageGroup,
  UsageGroupSchema,
  UsageRowSchema,
} from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { enumNames, enumNumber } from "../../shared/base/plain/enums.js";
import { type FormatFlag, formatFlag, labelFilterFlag, pairsOf } from "../arguments/flags.js";
import type { HistoryPageRequest } from "../calls/history.js";
import { needNewService } from "../calls/queries.js";
import { connect } from "../connection/connect.js";
import { ledgerDamage, usageTable } from "../render/node.js";
import { lookOf } from "../render/style.js";
import { gapsInTotal } from "../render/usage.js";
import { moment } from "../render/words.js";
import { note, printJson, printLines } from "../terminal/output.js";
import { pagesToPrint } from "./pages-to-print.js";
import { sinceFlag, timeAgoMs } from "./report-flags.js";

interface UsageFlags extends FormatFlag {
  by: string;
  label?: string[];
  since?: Duration;
}

const labelPrefix = "label:";
const plainGroups = enumNames(UsageGroupSchema).filter((name) => name !== "label");
const groupChoices = [...plainGroups, `${labelPrefix}KEY`].join(", ");

function group(value: string): string {
  if (plainGroups.includes(value) || (value.startsWith(labelPrefix) && value !== labelPrefix)) return value;
  throw new InvalidArgumentError(`Allowed choices are ${groupChoices}.`);
}

export function addUsage(program: Command): void {
  const by = new Option("--by <group>", `what to sum by: ${groupChoices}`);
  program
    .command("usage")
    .description("sum tokens, and the reported and the estimated cost")
    .addOption(by.argParser(group).default("session"))
    .addOption(labelFilterFlag())
    .addOption(
      sinceFlag("only the sessions that were started within this time, with all that they have used"),
    )
    .addOption(formatFlag())
    .action(usage);
}

async function usage({ by, label, since, format }: UsageFlags, command: Command): Promise<void> {
  const labelKey = by.startsWith(labelPrefix) ? by.slice(labelPrefix.length) : undefined;
  const groupBy = labelKey === undefined ? enumNumber(UsageGroupSchema, by) : UsageGroup.LABEL;
  const createdAfter = since && timestampFromMs(timeAgoMs(since));
  const query = { groupBy, labelKey, filter: { labels: pairsOf("--label", label), createdAfter } };
  const node = await connect(command);
  if (labelKey !== undefined) await needNewService(node, "--by label:KEY");
  const list = (request: HistoryPageRequest): Promise<GetUsageResponse> =>
    node.client.getUsage({ ...query, ...request, skipTotal: format === "json" || request.pageToken !== "" });
  let first: GetUsageResponse | undefined;
  for await (const page of pagesToPrint(format, list)) {
    first ??= page;
    if (format === "json") {
      await printJson(UsageRowSchema, page.rows);
    } else if (first.rows.length > 0) {
      // Each page is laid out with the heading and the total, which keeps its columns as wide as the others'.
      const lines = usageTable(labelKey ?? by, page.rows, first.total, lookOf(process.stdout));
      await printLines(lines.slice(page === first ? 0 : 1, page.nextPageToken === "" ? undefined : -1));
    } else if (page.partial === undefined) {
      note("No agent has reported any usage.");
    }
  }
  if (format === "text" && createdAfter) {
    note(
      `This counts the sessions that were started since ${moment(createdAfter)}, with all that they have used.`,
    );
  }
  if (node.inFleet) {
    note(
      "This counts the sessions that the fleet still lists, each under its latest account, model and day.",
    );
  }
  if (format === "text") for (const gap of gapsInTotal(first?.total)) note(gap);
  if (first?.damagedLedgerLines) note(`${ledgerDamage(first.damagedLedgerLines)}.`);
}
