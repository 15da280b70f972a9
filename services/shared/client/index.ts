// What `import … from "jaah-runtime"` gives. Everything here is a public interface.
export * from "../../../gen/jaah/runtime/v1/account_pb.js";
export * from "../../../gen/jaah/runtime/v1/agent_service_pb.js";
export * from "../../../gen/jaah/runtime/v1/event_pb.js";
export * from "../../../gen/jaah/runtime/v1/fleet_pb.js";
export * from "../../../gen/jaah/runtime/v1/hook_pb.js";
export * from "../../../gen/jaah/runtime/v1/intent_pb.js";
export * from "../../../gen/jaah/runtime/v1/launch_pb.js";
export * from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
export * from "../../../gen/jaah/runtime/v1/provider_pb.js";
export * from "../../../gen/jaah/runtime/v1/request_pb.js";
export * from "../../../gen/jaah/runtime/v1/result_pb.js";
export * from "../../../gen/jaah/runtime/v1/runtime_service_pb.js";
export * from "../../../gen/jaah/runtime/v1/sandbox_pb.js";
export * from "../../../gen/jaah/runtime/v1/search_pb.js";
export * from "../../../gen/jaah/runtime/v1/session_pb.js";
export * from "../../../gen/jaah/runtime/v1/worktree_pb.js";
export { type Reason, reasonOf } from "../base/errors.js";
export { isRetryable } from "../base/retry.js";
export {
  type Assembler,
  type AssemblerOptions,
  createAssembler,
  type ItemUpdate,
} from "../events/assembler.js";
export { decodeEventLine, encodeEventLine, kindOf } from "../events/event-line.js";
export type { Item, ItemKind, LongField } from "../events/item.js";
export {
  type Connection,
  connectTo,
  createOperatorClient,
  type Endpoint,
  type OperatorClient,
} from "./connection.js";
export { type FollowOptions, followSession } from "./follow.js";
export { type FollowSessionsOptions, followSessions, type SessionChanges } from "./follow-sessions.js";
