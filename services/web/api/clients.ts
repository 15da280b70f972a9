import { createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ConsoleService } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { limits } from "../../shared/base/limits.js";
import { currentToken } from "./token.js";

const withToken: Interceptor = (next) => (request) => {
  request.header.set("authorization", `Bearer ${currentToken()}`);
  return next(request);
};

const transport = createConnectTransport({
  baseUrl: "/",
  useBinaryFormat: true,
  interceptors: [withToken],
  defaultTimeoutMs: limits.consoleCallMs,
});

/** The node or the fleet, through `jaah web`. */
export const operator = createClient(OperatorService, transport);

/** What `jaah web` does itself, in the user's folder and environment. */
export const local = createClient(ConsoleService, transport);

/** The option for a stream or a landing, which take as long as they take. */
export const noDeadline = { timeoutMs: 0 };
