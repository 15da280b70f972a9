import { limits } from "../base/limits.js";

/** Every page of a list. */
export async function allPages<Page extends { nextPageToken: string }>(
  list: (page: { pageSize: number; pageToken: string }) => Promise<Page>,
): Promise<Page[]> {
  const pages: Page[] = [];
  let pageToken = "";
  do {
    const page = await list({ pageSize: limits.pageSizeMax, pageToken });
    pages.push(page);
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
  return pages;
}
