import { randomUUID } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";
import { version } from "../shared/base/installation.js";
import { stringAt } from "../shared/base/json.js";
import { type Player, playerOf } from "./scenes/player.js";
import { answerLaterPrompt, fixTheTest, mendFailedCheck } from "./script.js";
import { createStage, type DemoStage } from "./stage/stage.js";

interface DemoSession {
  /** The script has been played to its end, here or in the process that this one follows. */
  played: boolean;
  turn?: AbortController;
  stage?: DemoStage;
}

const sessions = new Map<string, DemoSession>();

/** Set in a run of `jaah web --demo`, which plays a scene in place of the script. */
const player: Player | undefined = playerOf(process.env);

function play(stage: DemoStage, { played }: DemoSession, prompt: string): Promise<void> {
  if (player) return played ? player.goOn(stage, prompt) : player.begin(stage);
  if (!played) return fixTheTest(stage);
  if (prompt.includes("Your work was checked")) return mendFailedCheck(stage);
  return /\bagain\b/i.test(prompt) ? fixTheTest(stage) : answerLaterPrompt(stage);
}

const app = agent({ name: "jaah-demo" })
  .onRequest("initialize", () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: "jaah-demo", version },
    agentCapabilities: { sessionCapabilities: { resume: {} } },
    _meta: player && { steering: { supported: true } },
  }))
  .onRequest("session/new", () => {
    const sessionId = randomUUID();
    sessions.set(sessionId, { played: false });
    return { sessionId };
  })
  .onRequest("session/resume", ({ params }) => {
    sessions.set(params.sessionId, { played: true });
    return {};
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    const session = sessions.get(sessionId);
    if (session === undefined) throw RequestError.resourceNotFound(sessionId);
    session.turn = new AbortController();
    const { signal } = session.turn;
    const stage = createStage({ client, sessionId, signal });
    session.stage = stage;
    const text = prompt.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    try {
      await play(stage, session, text);
      session.played = true;
    } catch (error) {
      if (!signal.aborted) throw error;
      session.played ||= player !== undefined;
    } finally {
      session.stage = undefined;
    }
    return { stopReason: signal.aborted ? "cancelled" : "end_turn" };
  })
  .onRequest(
    "_session/steering",
    (params: unknown) => stringAt(params, "sessionId") ?? "",
    ({ params: sessionId }) => {
      const stage = sessions.get(sessionId)?.stage;
      stage?.say("Your message arrived. I am scripted, so I go on as before.").catch(() => {});
      return { outcome: stage ? "injected" : "promptRequired" };
    },
  )
  .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.turn?.abort());

// Every way out goes through `exit`, on which the scratch folder is removed.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => process.exit(0));
const connection = app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
void connection.closed.then(() => process.exit(0));
