import { useCallback } from "react";
import { sleep, systemClock } from "../../shared/base/clock.js";
import { limits } from "../../shared/base/limits.js";
import { operator } from "../api/clients.js";
import { type Loaded, useLoad } from "../api/use-load.js";
import { type Excerpt, excerptAround } from "./excerpt.js";

export interface Found {
  /** By session id. */
  excerpts: Map<string, Excerpt>;
  /** More runs match, or the index has yet to read some. */
  isPartial: boolean;
}

const typingPauseMs = 200;

/** The sessions whose texts have all of the words. */
export function useSearch(words: string): Loaded<Found> {
  const search = useCallback(
    async (signal: AbortSignal): Promise<Found> => {
      const excerpts = new Map<string, Excerpt>();
      if (words === "") return { excerpts, isPartial: false };
      await sleep(systemClock, typingPauseMs, signal);
      for (let pageToken = ""; ; ) {
        const page = await operator.searchSessions({ words, pageToken, allowPartial: true }, { signal });
        for (const { session, excerpt } of page.hits)
          excerpts.set(session?.sessionId ?? "", excerptAround(excerpt, words));
        pageToken = page.nextPageToken;
        if (pageToken === "" || excerpts.size >= limits.consoleFindHits)
          return { excerpts, isPartial: pageToken !== "" || page.partial !== undefined };
      }
    },
    [words],
  );
  return useLoad(search);
}
