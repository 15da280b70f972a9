import type { DescMethod } from "@bufbuild/protobuf";
import { ServerReflection } from "../../../gen/grpc/reflection/v1/reflection_pb.js";
import { ServerReflection as AlphaReflection } from "../../../gen/grpc/reflection/v1alpha/reflection_pb.js";
import { Health } from "../../../gen/health/v1/health_pb.js";
import { AgentService } from "../../../gen/jaah/runtime/v1/agent_service_pb.js";
import { OperatorService } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { RuntimeService } from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
import { refusal } from "../../shared/base/errors.js";
import { sessionOfRequest } from "../../shared/base/ids.js";
import { stringAt } from "../../shared/base/json.js";
import type { Caller } from "./caller.js";

type Access = "anyone" | "host" | "agent" | "operator";

/** Who may call the methods of each service. What is not here is for nobody. */
const table = new Map<string, Access>([
  [RuntimeService.typeName, "host"],
  [AgentService.typeName, "agent"],
  [OperatorService.typeName, "operator"],
  [Health.typeName, "anyone"],
  [ServerReflection.typeName, "anyone"],
  [AlphaReflection.typeName, "anyone"],
]);

export function authorise(caller: Caller, method: DescMethod): void {
  const access = table.get(method.parent.typeName);
  // A host calls AgentService for its agent, over the `_jaah.ai/*` bridge.
  if (access === "anyone" || access === caller.role || (access === "agent" && caller.role === "host")) return;
  if (access === "host" && caller.role === "agent" && caller.host.guest)
    throw refusal("NOT_RUN_HOST", "only the host may call this, with the secret of its first HostAttach");
  if (access === "host") throw refusal("NOT_RUN_HOST", "only the host of a live attempt may call this");
  if (access === "agent") throw refusal("NOT_RUN_AGENT", "only a process of a live run may call this");
  throw refusal(
    "NOT_OPERATOR",
    "only the service's user or its operator group may call this, and no process of a run",
  );
}

/** The session comes from the identity. A host's request that names another one is refused. */
export function refuseForeignSession(caller: Caller, request: unknown): void {
  const named = stringAt(request, "sessionId") ?? sessionOfRequest(stringAt(request, "requestId") ?? "");
  if (caller.role !== "host" || named !== caller.host.sessionId) {
    throw refusal("NOT_RUN_HOST", "a host may name only its own session");
  }
}
