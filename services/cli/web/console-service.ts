import type { ServiceImpl } from "@connectrpc/connect";
import type { ConsoleService } from "../../../gen/jaah/console/v1/console_service_pb.js";
import type { Landings } from "./landings.js";
import { commonGitDirOf, type Place } from "./place.js";
import { resumeRun, startRun } from "./runs.js";

export interface ConsoleOptions extends Place {
  server?: string;
  demo: boolean;
  landings: Landings;
}

export function consoleService(options: ConsoleOptions): ServiceImpl<typeof ConsoleService> {
  const { node, folder, server, demo, landings } = options;
  return {
    async getConsole() {
      const inRepository = (await commonGitDirOf(folder)) !== undefined;
      return { folder, inRepository, server, fleet: node.inFleet, demo };
    },
    async startRun(request) {
      return { session: (await startRun(options, request)).session };
    },
    async resumeRun(request) {
      const { session, afterSeq } = await resumeRun(options, request);
      return { session, afterSeq };
    },
    planLanding: landings.plan,
    landRun: landings.land,
    listNodes: async () => ({ nodes: await node.listNodes?.() }),
  };
}
