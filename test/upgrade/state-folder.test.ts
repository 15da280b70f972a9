// One node, upgraded once. The tests run in order, and each goes on from the one before.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { version } from "../../services/shared/base/installation.js";
import { answersOf, filesOf, untilIndexed } from "../bounds/answers.js";
import { reasonFor, scratchNode } from "../support/node.js";
import { jsonLines, repository } from "../support/processes.js";
import { checkOneEnd, checkOrdered } from "../support/promises.js";
import { lacksRelease, programsOf, releasedPackage, releasedVersion } from "./released.js";
import { config, requestSaying, resumption, storeRuns } from "./released-runs.js";

async function upgradeOneNode() {
  const node = scratchNode({ config, onEnd: afterAll });
  const folder = await releasedPackage();
  const released = programsOf(folder, node);
  const library = await import(join(folder, "dist/library/index.js"));
  const libraryClient = library.createOperatorClient({ socketPath: node.operatorSocket });
  let agents = {};
  let service = {};
  let logsBefore = {};

  function eventLogs() {
    const ids = readdirSync(join(node.home, "sessions"));
    return Object.fromEntries(ids.map((id) => [id, readFileSync(node.pathOf(id), "latin1")]));
  }

  beforeAll(async () => {
    await released.start();
    agents = await storeRuns(node);
  }, 180_000);
  afterAll(() => libraryClient.close());

  test("keeps a service that was started by hand when the new jaah calls it", async () => {
    const { pid } = await node.client.getStatus({});

    const { code, stdout } = await node.jaah(["ps", "--all", "--format", "json"]);

    expect([code, jsonLines(stdout).length]).toEqual([0, 10]);
    expect(await node.client.getStatus({})).toMatchObject({ pid, version: releasedVersion });
  });

  test("gives the released library the same answers after the upgrade, from the same event lines", async () => {
    const before = await answersOf(libraryClient);
    const repeatedResume = await libraryClient.resumeSession(resumption);
    expect(before.runs).toMatchObject({ live: 3, queued: 1, parked: 1 });
    expect(before["usage by ACCOUNT"].total).toMatchObject({ inputTokens: "300" });
    expect(before["session settled"].session.worktree.changedPaths).toEqual(["note.txt"]);
    await node.stop();
    logsBefore = eventLogs();

    service = await node.start();
    await untilIndexed(node);

    expect(await libraryClient.getStatus({})).toMatchObject({ version });
    expect(await answersOf(libraryClient)).toEqual(before);
    expect((await libraryClient.resumeSession(resumption)).afterSeq).toBe(repeatedResume.afterSeq);
    expect(await node.steer("at-the-gate", "rewrite it", { id: "overtake" })).toBe("prompted");
    expect(eventLogs()).toEqual(logsBefore);
    expect(readFileSync(join(node.home, "format"), "utf8")).toBe("2\n");
    for (const id of Object.keys(logsBefore)) {
      const records = jsonLines(readFileSync(node.pathOf(id, "records.jsonl"), "utf8"));
      expect(records.filter((record) => !("after_seq" in record)).slice(1), id).toEqual([]);
    }
  });

  test("has its live host's question answered, and its agent steered, by the new service", async () => {
    const id = "one-question";
    await node.answer(await requestSaying(node, id, "Word 1?"), { word: "yes" });
    await node.event(id, "turn_end");

    expect(await node.steer(id, "this")).toBe("prompted");

    await node.event(id, "assistant_message", ({ data }) => data.text === "Heard this");
    expect([agents.one.notes(), agents.one.prompts()]).toEqual([["yes"], ["go", "this"]]);
  });

  test("gives a live host the answer to the newest of three questions first", async () => {
    const words = [];
    for (const number of [3, 2, 1]) {
      words.push(`word ${number}`);
      const requestId = await requestSaying(node, "three-questions", `Word ${number}?`);
      await node.answer(requestId, { word: words.at(-1) });
      await expect.poll(agents.three.notes).toEqual(words);
    }
  });

  test("settles a task at the gate that followed a steer, and then starts the queued session", async () => {
    const sessionId = "at-the-gate";
    const [overtaken, open] = (await node.client.listRequests({ sessionId, includeResolved: true })).requests;
    expect(await reasonFor(node.answer(overtaken.requestId, { gate: "approve" }))).toBe("REQUEST_RESOLVED");

    await node.answer(open.requestId, { gate: "approve" });

    expect((await node.ended(sessionId)).end).toMatchObject({ outcome: "settled", cause: "task_complete" });
    await expect.poll(agents.queued.prompts).toEqual(["go", "and then this"]);
  });

  test("lets the released jaah close, resume and list runs through the new service", async () => {
    const closing = ["one-question", "three-questions", "queued"].map((id) => released.jaah(["close", id]));
    expect((await Promise.all(closing)).map(({ code }) => code)).toEqual([0, 0, 0]);

    const [resumed, launched] = await Promise.all([
      released.jaah(["resume", "resumed", "again", "--format", "quiet"]),
      released.jaah(["run", "hello", "--session", "new", "--format", "json", "--", ...agents.queued.argv]),
    ]);
    const [listed, usage] = await Promise.all([
      released.jaah(["ps", "--all", "--format", "json"]),
      released.jaah(["usage", "--by", "model", "--format", "json"]),
    ]);

    expect(resumed).toMatchObject({ code: 0, stdout: "Done ✓ again\n" });
    expect([launched.code, jsonLines(launched.stdout)]).toEqual([0, node.events("new")]);
    expect(jsonLines(listed.stdout)).toHaveLength(11);
    expect(jsonLines(usage.stdout)).toContainEqual(
      expect.objectContaining({ key: "small", usage: expect.objectContaining({ input_tokens: 700 }) }),
    );
    expect(await node.client.getStatus({})).toMatchObject({ pid: service.pid });
  });

  test("only adds to its old logs, which the released library follows to their ends", async () => {
    await node.close("parked");
    for (const [sessionId, before] of Object.entries(logsBefore)) {
      const followed = [];
      for await (const { events } of library.followSession(libraryClient, { sessionId }))
        followed.push(...events.map((event) => JSON.parse(library.encodeEventLine(event))));
      checkOrdered(followed);
      checkOneEnd(followed);
      expect(node.events(sessionId)).toMatchObject(followed);
      expect(readFileSync(node.pathOf(sessionId), "latin1").slice(0, before.length)).toBe(before);
    }
    expect(jsonLines(service.output.stderr).filter(({ level }) => level !== "info")).toMatchObject([
      { level: "warn", method: "AnswerRequest", session_id: "at-the-gate", result: "REQUEST_RESOLVED" },
    ]);
  });

  test("has a result saved for an old worktree when one is asked for", async () => {
    const sessionId = "settled";
    const messages = [];
    for await (const message of node.client.getDiff({ sessionId })) messages.push(message);
    const { result, base } = messages[0].worktree;
    expect(messages.flatMap(({ files }) => files)).toMatchObject([{ path: "note.txt" }]);

    const remove = () => node.client.removeSession({ sessionId, dryRun: true });
    expect((await remove()).keptBecause).toContain("never landed");
    await node.client.recordLanding({ sessionId, landing: { kind: 2, result, commit: base } });
    expect((await remove()).removed).toBe(true);
  });

  test("finds every export of its library in the new one", async () => {
    const present = await import(`${repository}dist/library/index.js`);
    const typesOf = (names, module) => names.map((name) => [name, typeof module[name]]);
    const names = Object.keys(library);
    expect(names).toContain("createOperatorClient");
    expect(typesOf(names, present)).toEqual(typesOf(names, library));
  });

  test("is refused by the released service once it is migrated, and left untouched", async () => {
    await node.stop();
    const before = filesOf(node.home);

    const { child, output } = await released.start();

    expect(output.stderr).toMatch(/has format 2 and this release reads 1; upgrade/);
    expect(child.exitCode).toBe(1);
    expect(filesOf(node.home)).toEqual(before);
  });
}

// Vitest runs the body of a skipped suite too.
if (lacksRelease()) test.skip("a node of the released version is upgraded");
else describe("a node of the released version", upgradeOneNode);
