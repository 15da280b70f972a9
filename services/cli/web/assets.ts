import { readdir, readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";

interface Asset {
  type: string;
  content: Buffer;
  /** Made when it is first asked for. An SSH tunnel may be slow. */
  gzipped?: Promise<Buffer>;
}

/** The built page. In memory, so that no request names a file and an upgrade takes no part of it away. */
export interface Page {
  index: Asset;
  /** By their paths in a URL. */
  assets: ReadonlyMap<string, Asset>;
}

const contentTypes: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

export async function readPage(folder: string): Promise<Page> {
  async function read(path: string): Promise<Asset> {
    return { type: contentTypes[extname(path)] ?? "", content: await readFile(join(folder, path)) };
  }

  const assets = new Map<string, Asset>();
  for (const name of await readdir(join(folder, "assets"))) {
    if (extname(name) in contentTypes) assets.set(`/assets/${name}`, await read(`assets/${name}`));
  }
  return { index: await read("index.html"), assets };
}

/** Each screen has an address of its own, so any path outside /assets/ gets the page. */
export function assetAt({ index, assets }: Page, path: string): Asset | undefined {
  return path.startsWith("/assets/") ? assets.get(path) : index;
}

export async function sendAsset(
  asset: Asset,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  response.setHeader("content-type", asset.type);
  response.setHeader("vary", "accept-encoding");
  // An asset's name has its content's hash.
  if (request.url?.startsWith("/assets/")) response.setHeader("cache-control", "max-age=31536000, immutable");
  if (!/\bgzip\b/.test(request.headers["accept-encoding"] ?? "")) return void response.end(asset.content);
  asset.gzipped ??= promisify(gzip)(asset.content);
  response.setHeader("content-encoding", "gzip");
  response.end(await asset.gzipped);
}
