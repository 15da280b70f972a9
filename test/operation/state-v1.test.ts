// fixtures/state-v1 was written by release 0.1.0 and never changes: every later release must open it.
// Its service and one host were killed, another host left a spool, and a control plane had taken one session.
import { appendFileSync, cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { decodeEventLine, encodeEventLine } from "../../services/shared/events/event-line.js";
import { controlPlane } from "../support/control-plane.js";
import { scratchNode } from "../support/node.js";
import { jsonLines, repository } from "../support/processes.js";
import { checkCompatible, checkDurable, checkOneEnd, checkOrdered } from "../support/promises.js";

const fixture = `${repository}fixtures/state-v1`;
const storedEvents = (id) => jsonLines(readFileSync(`${fixture}/sessions/${id}/events.jsonl`, "utf8"));

const sessions = {
  settled: {
    outcome: "settled",
    account_slug: "work",
    labels: { team: "core" },
    final_message: "Done ✓",
    worktree: { branch: "jaah/settled", changed_paths: ["note.txt"] },
  },
  asked: { cause: "task_complete", task_id: "t1", task: { summary: "Chose postgres." } },
  resumed: { cause: "closed", attempt: 2, usage: { input_tokens: 200, output_tokens: 40 } },
  failed: { cause: "agent_exit", stderr_tail: "out of luck\n" },
  parked: { state: "parked", resumes_at: "2099-01-01T00:00:00.000Z" },
  lost: { cause: "host_lost", open_request_ids: [] },
  spooled: { outcome: "settled", final_message: "Done ✓" },
};

test.each([
  ["with its summaries", () => true],
  ["from its logs alone", (path) => !path.endsWith("summary.json")],
])("a state folder of format 1 opens whole %s", async (_, filter) => {
  const plane = await controlPlane();
  const node = scratchNode();
  cpSync(fixture, node.home, { recursive: true, filter });
  appendFileSync(join(node.home, "config.toml"), plane.config);
  const service = await node.start();
  const { client } = node;

  const listed = (await client.listSessions({})).sessions;
  expect(listed.map(({ sessionId }) => sessionId)).toEqual(Object.keys(sessions));
  for (const [sessionId, facts] of Object.entries(sessions)) {
    expect(await node.session(sessionId)).toMatchObject({ damage: null, ...facts });
    const events = [];
    for await (const response of client.watchEvents({ sessionId }))
      events.push(...response.events.map((event) => JSON.parse(encodeEventLine(event))));
    const told = storedEvents(sessionId);
    // A later release may add keys.
    expect(events.slice(0, told.length)).toMatchObject(told);
    checkOrdered(events);
    checkOneEnd(events);
    checkDurable({ told, stored: node.events(sessionId) });
    for (const event of told) checkCompatible(decodeEventLine, event);
    if (sessionId !== "settled")
      expect(await plane.caughtUp(node, sessionId)).toEqual(node.events(sessionId));
  }
  expect(plane.events("settled")).toEqual([]);

  expect((await client.listRequests({ sessionId: "asked", includeResolved: true })).requests).toMatchObject([
    { answers: { db: { values: ["postgres"] } } },
  ]);
  expect((await client.getUsage({})).total).toMatchObject({ inputTokens: 500n, outputTokens: 100n });
  expect((await client.listAccounts({})).accounts).toMatchObject([
    { slug: "spare", resetKnown: true },
    { slug: "work" },
  ]);
  expect(await client.getStatus({})).toMatchObject({ runs: { max: 8, parked: 1 }, damagedSessionIds: [] });
  expect(jsonLines(service.output.stderr).filter(({ level }) => level !== "info")).toMatchObject([
    { level: "warn", msg: "attempt ended", session_id: "lost" },
  ]);
  for (const name of ["", "sessions", "accounts", "work"])
    expect(statSync(join(node.home, name)).mode & 0o777).toBe(0o700);
});
