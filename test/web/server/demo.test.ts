import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LandingStatus } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { UsageGroup } from "../../../gen/jaah/runtime/v1/operator_service_pb.js";
import { SessionSchema } from "../../../gen/jaah/runtime/v1/session_pb.js";
import { toPlain } from "../../../services/shared/base/plain/write.js";
import { scratchNode } from "../../support/node.js";
import { kill, processesIn, until } from "../../support/processes.js";
import { consoleOf } from "./console.js";

/** The demo's folders go into the scratch node's, so that its teardown finds any process that is left. */
function startDemo(options) {
  const node = scratchNode();
  const temp = join(node.root, "temp");
  mkdirSync(temp);
  const started = node.spawn("jaah", ["web", "--demo", "--format", "json"], {
    env: { TMPDIR: temp },
    ...options,
  });
  const leftOver = () => [...readdirSync(temp), ...readdirSync(node.home), ...processesIn(node.root)];
  return { started, leftOver };
}

test("the demo has runs in every state that can be answered and landed, and a SIGKILL leaves nothing", async () => {
  const { started, leftOver } = startDemo({ detached: true });
  const web = await consoleOf(started);
  async function runs() {
    const { sessions } = await web.operator.listSessions({});
    return Object.fromEntries(
      sessions.map((session) => [session.sessionId, toPlain(SessionSchema, session)]),
    );
  }
  const settled = { state: "ended", outcome: "settled" };
  const reach = (wanted) => expect.poll(runs, { interval: 200, timeout: 60_000 }).toMatchObject(wanted);

  await reach({
    "free-shipping": { landing: { target: "main" } },
    "merge-lines": settled,
    "price-format": { ...settled, verified: true },
    "weight-rates": { outcome: "failed", verified: false },
    coupons: { state: "waiting", task: { state: "awaiting_approval" }, stat: { files: 4 } },
    "sales-tax": { state: "waiting" },
    release: { state: "waiting" },
    "fuzz-totals": { state: "running" },
    "fuzz-shipping": { state: "queued" },
    tour: { state: "idle" },
    translate: { state: "parked" },
  });
  const { rows } = await web.operator.getUsage({ groupBy: UsageGroup.MODEL });
  expect(rows.flatMap(({ key }) => key ?? [])).toEqual(["demo-large", "demo-small"]);

  const { requests } = await web.operator.listRequests({});
  for (const { requestId, questions } of requests) {
    const [{ id, options }] = questions;
    await web.operator.answerRequest({ requestId, answers: { [id]: { values: [options[0].value] } } });
  }
  const sessionId = "merge-lines";
  expect((await web.console.landRun({ sessionId })).conflicts).toEqual(["CHANGELOG.md"]);
  await web.console.resumeRun({ sessionId, onto: "main" });
  await reach({
    coupons: settled,
    "sales-tax": settled,
    release: settled,
    [sessionId]: { ...settled, attempt: 2 },
  });
  expect((await web.console.landRun({ sessionId })).status).toBe(LandingStatus.LANDED);
  const { folder, demo } = await web.console.getConsole({});
  expect(demo).toBe(true);
  expect(readFileSync(join(folder, "CHANGELOG.md"), "utf8")).toMatch(/ships free\.\n.*raises its quantity/s);

  const { pid } = await web.operator.getStatus({});
  kill(pid);
  await until(() =>
    web.operator.getStatus({}).then(
      (status) => status.pid !== pid,
      () => false,
    ),
  );

  process.kill(-started.pid, "SIGKILL");
  await expect.poll(leftOver).toEqual([]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])(
  "on %s the demo has cleaned up by the time it exits, even amid its start",
  async (signal) => {
    const { started, leftOver } = startDemo();
    await until(() => leftOver().some(({ command }) => command?.includes("jaah-acp-host")));
    const exited = new Promise((resolve) => started.child.on("exit", (code) => resolve([code, leftOver()])));

    started.child.kill(signal);

    expect(await exited).toEqual([0, []]);
  },
);
