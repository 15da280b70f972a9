import type { IndexProgress } from "../../../gen/jaah/runtime/v1/session_pb.js";
import type { Format } from "../arguments/flags.js";
import { type HistoryPage, type HistoryPageRequest, historyPages } from "../calls/history.js";
import { noteWaitForIndex } from "../render/index-wait.js";
import { indexProgress } from "../render/node.js";
import { note } from "../terminal/output.js";

/**
 * A list's pages for `ps`, `usage` and `search`. While the index catches up, a person gets what there is and is
 * told so. A program, which would not read that note, waits for the whole list.
 */
export async function* pagesToPrint<Page extends HistoryPage>(
  format: Format,
  list: (request: HistoryPageRequest) => Promise<Page>,
): AsyncGenerator<Page> {
  let partial: IndexProgress | undefined;
  try {
    for await (const page of historyPages(list, format === "json" ? noteWaitForIndex() : undefined)) {
      partial ??= page.partial;
      yield page;
    }
  } finally {
    // Also for a reader that has had enough.
    if (partial) note(`This is partial, because the index is catching up: ${indexProgress(partial)}.`);
  }
}
