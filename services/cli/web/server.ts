import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { ServiceImpl } from "@connectrpc/connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import { ConsoleService } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { errnoOf, messageOf } from "../../shared/base/errors.js";
import { limits } from "../../shared/base/limits.js";
import type { Access } from "./access.js";
import { assetAt, type Page, sendAsset } from "./assets.js";
import { pageErrors } from "./errors.js";
import { securityHeaders, whyForeign } from "./origin.js";

export interface Served {
  page: Page;
  access: Access;
  operator: Partial<ServiceImpl<typeof OperatorService>>;
  console: ServiceImpl<typeof ConsoleService>;
}

const address = "127.0.0.1";

export interface Listener {
  server: Server;
  origin: string;
}

/** Takes the port, so that one that is taken is found before anything starts. It answers 503 until `serve`. */
export async function listen(port: number): Promise<Listener> {
  const server = createServer((_, response) =>
    refuse(response, 503, "unavailable", "the console is starting"),
  );
  try {
    await once(server.listen(port, address), "listening");
  } catch (error) {
    const isTaken = errnoOf(error) === "EADDRINUSE";
    const cause = isTaken ? "it is taken" : messageOf(error);
    throw new Error(`cannot listen on port ${port}: ${cause}. Choose another with --port, or leave that out`);
  }
  return { server, origin: `http://${address}:${(server.address() as AddressInfo).port}` };
}

/** The page is for anyone who names this host. Everything else needs a token. */
export function serve(server: Server, { page, access, operator, console }: Served): void {
  const { port } = server.address() as AddressInfo;
  const call = connectNodeAdapter({
    routes: (router) => router.service(OperatorService, operator).service(ConsoleService, console),
    interceptors: [pageErrors],
    grpc: false,
    grpcWeb: false,
    readMaxBytes: limits.requestBytes,
    acceptCompression: [],
  });

  function sendPage(path: string, request: IncomingMessage, response: ServerResponse): void {
    const asset = assetAt(page, path);
    if (asset === undefined) refuse(response, 404, "not_found", "no such file");
    else void sendAsset(asset, request, response);
  }

  function sendToken(code: string, response: ServerResponse): void {
    const token = access.redeem(code);
    if (token === undefined) refuseStranger(response);
    else sendJson(response, 200, { token });
  }

  function takeCall(token: string, request: IncomingMessage, response: ServerResponse): void {
    const revoked = access.grantOf(token);
    if (revoked === undefined) {
      refuseStranger(response);
      return;
    }
    cutWhen(revoked, response);
    call(request, response);
  }

  server.removeAllListeners("request").on("request", (request, response) => {
    for (const [name, value] of Object.entries(securityHeaders)) response.setHeader(name, value);
    const { method, url = "", headers } = request;
    const [path = ""] = url.split("?", 1);
    const foreign = whyForeign(headers, port);
    const secret = /^Bearer (\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
    const isForPage = (method === "GET" || method === "HEAD") && !path.startsWith("/jaah.");
    if (foreign !== undefined) refuse(response, 403, "permission_denied", foreign);
    else if (isForPage) sendPage(path, request, response);
    else if (method === "POST" && path === "/token") sendToken(secret, response);
    else takeCall(secret, request, response);
  });
}

function cutWhen(revoked: AbortSignal, response: ServerResponse): void {
  const cut = (): void => void response.destroy();
  setMaxListeners(0, revoked);
  revoked.addEventListener("abort", cut);
  response.on("close", () => revoked.removeEventListener("abort", cut));
}

function refuseStranger(response: ServerResponse): void {
  response.setHeader("www-authenticate", "Bearer");
  refuse(response, 401, "unauthenticated", "open the link that jaah web has printed");
}

/** In the form of a Connect error. The connection closes, so that nobody can make the console read a long body. */
function refuse(response: ServerResponse, status: number, code: string, message: string): void {
  response.setHeader("connection", "close");
  sendJson(response, status, { code, message });
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
