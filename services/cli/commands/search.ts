import { type Command, InvalidArgumentError } from "commander";
import { type SearchHit, SearchHitSchema } from "../../../gen/jaah/runtime/v1/search_pb.js";
import { limits } from "../../shared/base/limits.js";
import { type FormatFlag, formatFlag, labelFilterFlag, pairsOf, wholeNumber } from "../arguments/flags.js";
import type { HistoryPage, HistoryPageRequest } from "../calls/history.js";
import { needNewService } from "../calls/queries.js";
import { connect } from "../connection/connect.js";
import { searchHitLines } from "../render/search-hits.js";
import { lookOf } from "../render/style.js";
import { figure } from "../render/words.js";
import { note, printJson, printLines } from "../terminal/output.js";
import { pagesToPrint } from "./pages-to-print.js";

interface SearchFlags extends FormatFlag {
  label?: string[];
  limit: number;
}

export function addSearch(program: Command): void {
  program
    .command("search")
    .description("find sessions by their prompts, messages, summary and changed paths")
    .argument("<words...>", "a session must have them all; put -- before one that starts with a dash")
    .addOption(labelFilterFlag())
    .option("-n, --limit <count>", "the most to show, newest first", positiveNumber, limits.searchHitsShown)
    .addOption(formatFlag())
    .action(search);
}

function positiveNumber(value: string): number {
  const count = Number(wholeNumber(value));
  if (count === 0) throw new InvalidArgumentError("It must be at least 1.");
  return count;
}

async function search(
  words: string[],
  { label, limit, format }: SearchFlags,
  command: Command,
): Promise<void> {
  const query = { words: words.join(" "), filter: { labels: pairsOf("--label", label) } };
  const node = await connect(command);
  await needNewService(node, "a search");
  const hits: SearchHit[] = [];
  function list(request: HistoryPageRequest): Promise<HistoryPage & { hits: SearchHit[] }> {
    const pageSize = Math.min(limit - hits.length, request.pageSize);
    return node.client.searchSessions({ ...query, ...request, pageSize });
  }
  let hasMore = false;
  let isWhole = true;
  for await (const page of pagesToPrint(format, list)) {
    hits.push(...page.hits);
    hasMore = page.nextPageToken !== "";
    isWhole &&= page.partial === undefined;
    if (hits.length >= limit) break;
  }
  if (format === "json") await printJson(SearchHitSchema, hits);
  else if (hits.length > 0) await printLines(searchHitLines(hits, lookOf(process.stdout)));
  else if (isWhole) note("No session has all of those words.");
  if (node.inFleet)
    note("A fleet is searched by id, title, summary and labels. A node's own search reads more.");
  if (hasMore) note(`These are the newest ${figure(hits.length)}. --limit shows more.`);
}
