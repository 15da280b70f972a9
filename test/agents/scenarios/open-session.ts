// What is done to a session that stays open after its first turn.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import type { Stage } from "../../support/real-agent.js";
import type { Level } from "./scenario.js";
import { processesWith } from "./search.js";

export const id = "life";

export const isTailing = ({ sandbox }: Stage) => sandbox.processes().some(({ comm }) => comm === "tail");

/** Sends a prompt to the idle session, and gives the way to wait for the end of its turn. */
export async function prompt(stage: Stage, text: string) {
  await stage.node.inState(id, "idle");
  const lastSeq = stage.events(id).at(-1).seq;
  await stage.node.steer(id, text);
  return () => stage.event(id, "turn_end", ({ seq }) => seq > lastSeq);
}

/** Interrupts a turn in its second command, which would never end. `meanwhile` runs beside that command. */
export async function interrupt(stage: Stage, meanwhile = () => {}): Promise<void> {
  let isOver = false;
  // Droid may end the command and call the model before it heeds the cancel. An instant reply would end the turn first.
  const slowRefusal = () => sleep(10_000, { status: 400, message: "The turn went on after its interrupt." });
  const commands = [{ act: { run: "true" } }, { act: { run: "tail -f /dev/null" } }];
  stage.model.scriptFor(() => !isOver, ...commands, slowRefusal);
  const turnEnd = await prompt(stage, "Run something long");
  await expect.poll(() => isTailing(stage)).toBe(true);
  meanwhile();

  await stage.jaah(["interrupt", id]);
  expect((await turnEnd()).data.stop_reason).toBe("cancelled");
  isOver = true;
  expect(stage.finished(id, "command_execution").at(-1)).toMatchObject({ status: "failed" });
}

export async function steerMidTurn(stage: Stage): Promise<Level> {
  const signal = join(stage.root, "steered");
  const isWaiting = () => processesWith(stage, `-e ${signal}`).length > 0;
  const reply = ({ body }) => ({ say: body.includes("Mind the gap") ? "I heard the steer." : "Not yet." });
  stage.model.script(
    { act: { run: `sh -c 'until test -e ${signal}; do sleep 0.1; done'` } },
    reply,
    reply,
    reply,
  );
  await prompt(stage, "Wait for my sign");
  await expect.poll(isWaiting).toBe(true);
  await stage.jaah(["steer", id, "Mind the gap"]);
  writeFileSync(signal, "");

  const said = () => stage.finished(id, "assistant_message").map(({ data }) => data.text);
  await expect.poll(said).toContain("I heard the steer.");
  const delivered = stage.events(id).filter(({ data }) => (data.text ?? data.prompt) === "Mind the gap");
  expect(delivered).toHaveLength(1);
  return delivered[0].kind === "user_message" ? "yes" : "partial";
}

/** A turn whose second call is refused. An agent may try that again in other forms. */
export async function fail(stage: Stage): Promise<void> {
  let isOver = false;
  const refusals = Array(50).fill({ status: 400, message: "This request is malformed." });
  const isOfThisTurn = ({ body }) => !isOver && body.includes("Now fail");
  stage.model.scriptFor(isOfThisTurn, { act: { run: "true" } }, ...refusals);
  const turnEnd = await prompt(stage, "Now fail");
  expect((await turnEnd()).status).toBe("failed");
  isOver = true;
}
