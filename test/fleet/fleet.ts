import { readFileSync, writeFileSync } from "node:fs";
import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished } from "vitest";
import { FleetCallSchema } from "../../gen/jaah/runtime/v1/fleet_pb.js";
import { IntentSchema } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { SessionSchema } from "../../gen/jaah/runtime/v1/session_pb.js";
import { FleetConfigSchema } from "../../gen/jaah/store/v1/config_pb.js";
import { retryWhileNatsIsAway } from "../../services/cli/fleet/calls.js";
import { createFleetClient } from "../../services/cli/fleet/client.js";
import { createNodes } from "../../services/cli/fleet/nodes.js";
import { newId } from "../../services/shared/base/ids.js";
import { fromPlain } from "../../services/shared/base/plain/read.js";
import { toPlain } from "../../services/shared/base/plain/write.js";
import { followSession } from "../../services/shared/client/follow.js";
import { createBoard } from "../../services/shared/fleet/board.js";
import { createLink } from "../../services/shared/fleet/link.js";
import { subjectOf } from "../../services/shared/fleet/names.js";
import { scratchNode } from "../support/node.js";
import { jsonLines, until } from "../support/processes.js";

/** A node's config.toml. `more` is further lines of `[fleet]`. */
export const nodeConfig = ({ url }, name, { maxRuns = 4, heartbeat = "2s", more = "" } = {}) =>
  `max_runs = ${maxRuns}\n[fleet]\nnats_url = "${url}"\nnode = "${name}"\nheartbeat = "${heartbeat}"\n${more}\n`;

export const fleetStatus = async (node) => (await node.retrying(() => node.client.getStatus({}))).fleet;

/** A real service that has joined the fleet. `rejoin` starts it again. */
export async function fleetNode(nats, name, options = {}) {
  const node = scratchNode({ config: nodeConfig(nats, name, options), onEnd: options.onEnd });
  async function rejoin() {
    node.service = await node.start();
    await until(async () => (await fleetStatus(node)).error === undefined, `${name} to join`);
  }
  await rejoin();
  return Object.assign(node, {
    name,
    rejoin,
    configure: (changed) => writeFileSync(`${node.home}/config.toml`, nodeConfig(nats, name, changed)),
    log: (id, file) => readFileSync(node.pathOf(id, file), "utf8"),
  });
}

function steerOf(sessionId, text) {
  const steer = { content: [{ text }], delivery: "next_turn" };
  return { sessionId, intent: fromPlain(IntentSchema, { id: newId(), type: "steer", steer }) };
}

/** A place with no service, from which `jaah --fleet` runs. Its `client` is the one behind that, in this process. */
export function operator({ url }, { more = "", onEnd = onTestFinished } = {}) {
  const place = scratchNode({ config: `[fleet]\nnats_url = "${url}"\n${more}\n`, onEnd });
  const board = createBoard(createLink(create(FleetConfigSchema, { natsUrl: url })));
  const client = createFleetClient({ ...board, roster: createNodes(board) });
  onEnd(() => client.close());
  const jaah = (args, options) => place.jaah(["--fleet", ...args], options);
  const session = async (sessionId) =>
    toPlain(SessionSchema, (await client.getSession({ sessionId })).session);
  const messageOf = (agent, launch) =>
    fromPlain(LaunchSchema, place.launchOf(agent, launch), { strict: true });

  return {
    ...place,
    board,
    client,
    jaah,
    session,
    messageOf,
    spawn: (args, options) => place.spawn("jaah", ["--fleet", ...args], options),
    /** The objects that a command prints with `--format json`. */
    json: async (args) => jsonLines((await jaah([...args, "--format", "json"])).stdout),
    launch: async (agent, launch) =>
      (await client.startSession({ launch: messageOf(agent, launch) })).session.sessionId,
    steer: (sessionId, text) => client.sendIntent(steerOf(sessionId, text)),
    /** Puts a steer in a node's queue, and waits for no reply. */
    storeSteer(node, sessionId, text) {
      const request = { case: "sendIntent", value: steerOf(sessionId, text) };
      return board.send(subjectOf("calls", node), create(FleetCallSchema, { callId: newId(), request }));
    },
    async inState(id, state) {
      await expect.poll(() => session(id), { interval: 100, timeout: 60_000 }).toMatchObject({ state });
      return session(id);
    },
    /** A session's lines to its end, as the text of a log. */
    async log(sessionId, options) {
      const lines = [];
      for await (const batch of followSession(client, { sessionId, verbatim: true, ...options }))
        lines.push(...batch.lines);
      return lines.map((line) => `${line}\n`).join("");
    },
    stream: (name) => retryWhileNatsIsAway(() => board.link.use(({ manager }) => manager.streams.info(name))),
  };
}

/** An agent that notes each start of a process and each prompt, and holds its first turn until `release("go")`. */
export const gated = {
  start: (a) => a.note("started"),
  prompt: async (a) => {
    a.say(`heard ${a.text}`);
    await a.gate("go");
  },
};

export const echoing = { prompt: (a) => a.say(`heard ${a.text}`) };

/** An agent that asks one question and says the answer. */
export const asking = {
  prompt: async (a) => {
    const requestedSchema = {
      type: "object",
      properties: { db: { type: "string", enum: ["postgres", "sqlite"] } },
    };
    const form = { sessionId: a.sessionId, mode: "form", message: "Which database?", requestedSchema };
    a.say(`using ${(await a.request("elicitation/create", form)).result.content?.db}`);
  },
};

/** An agent that makes a tool call every few milliseconds until `release("go")`. */
export const chatty = {
  start: (a) => a.note("started"),
  prompt: async (a) => {
    let done = false;
    a.gate("go").then(() => {
      done = true;
    });
    for (let n = 0; !done; n++) {
      a.update({ sessionUpdate: "tool_call", toolCallId: `t${n}`, title: `step ${n}`, status: "completed" });
      await a.sleep(25);
    }
  },
};
