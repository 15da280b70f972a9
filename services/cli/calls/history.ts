import type { IndexProgress } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";

export interface HistoryPageRequest {
  pageSize: number;
  pageToken: string;
  allowPartial: boolean;
}

export interface HistoryPage {
  nextPageToken: string;
  partial?: IndexProgress;
}

const askAgainMs = 1000;

/**
 * The pages of a list that comes from the service's index, each as soon as it is there. While the index is
 * catching up, a page is partial. With `onWait` it is asked for again until it is whole, and `onWait` hears why.
 */
export async function* historyPages<Page extends HistoryPage>(
  list: (request: HistoryPageRequest) => Promise<Page>,
  onWait?: (progress: IndexProgress) => void,
): AsyncGenerator<Page> {
  for (let pageToken = ""; ; ) {
    const page = await list({ pageSize: limits.pageSizeMax, pageToken, allowPartial: true });
    if (page.partial && onWait) {
      onWait(page.partial);
      await sleep(systemClock, askAgainMs);
      continue;
    }
    yield page;
    pageToken = page.nextPageToken;
    if (pageToken === "") return;
  }
}
