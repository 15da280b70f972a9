import type { GetConsoleResponse } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { createStore } from "../state/store.js";
import { local } from "./clients.js";
import { noteFailure } from "./connection.js";
import { retrying } from "./repeat.js";

/** Where the console runs, and what it serves. */
export const consoleFacts = createStore<GetConsoleResponse | undefined>(undefined);

export function loadConsoleFacts(): void {
  retrying(() => local.getConsole({})).then(consoleFacts.set, noteFailure);
}
