import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { LandingStatus, LandingWay } from "../../../gen/jaah/console/v1/console_service_pb.js";
import { reasonOf } from "../../../services/shared/base/errors.js";
import { project } from "../../landing/project.js";
import { reasonFor, runningNode } from "../../support/node.js";
import { until } from "../../support/processes.js";
import { flooding, openConsole, readBackwards } from "./console.js";

let node = null;
let repo = null;
let web = null;
let tearDown = null;

beforeAll(async () => {
  const config = 'pass_env = ["TEAM"]\n[metrics]\nlisten = "127.0.0.1:0"\n';
  node = await runningNode({ config, onEnd: (end) => (tearDown = end) });
  repo = project(node, "git clone -q --bare . ../remote.git; git remote add origin ../remote.git");
  const env = { TEAM: "the-red-team", TZ: "Asia/Tokyo", PRIVATE: "mine", BROWSER: "false" };
  web = await openConsole(node, ["--no-open"], { cwd: repo.dir, env });
});

afterAll(async () => {
  await web?.stop();
  await tearDown();
});

test("it says where it runs", async () => {
  expect(await web.console.getConsole({})).toMatchObject({
    folder: repo.dir,
    inRepository: true,
    fleet: false,
    demo: false,
  });
  expect((await web.console.listNodes({})).nodes).toEqual([]);
});

test("a start has the defaults and the variables of jaah run, and a refusal names its field", async () => {
  const agent = node.agent({
    prompt: (a) => {
      a.note([process.cwd(), process.env.TZ, process.env.TEAM, process.env.PRIVATE]);
      a.say("Done.");
    },
  });
  const launch = { argv: agent.argv, prompt: "go" };

  const { session } = await web.console.startRun({ launch });

  expect((await node.ended(session.sessionId)).end.cause).toBe("turn_complete");
  expect(agent.notes()).toEqual([[repo.dir, "Asia/Tokyo", "the-red-team", null]]);
  const refused = await web.console
    .startRun({ launch: { ...launch, worktree: "~/gone" } })
    .catch((error) => error);
  expect(reasonOf(refused)).toBe("LAUNCH_INVALID");
  expect(refused.rawMessage).toMatch(new RegExp(`^worktree: .*${join(node.root, "gone")}`));
});

test("a landing that conflicts is data, and lands once the agent has rebased", async () => {
  const sessionId = await repo.work("echo agent > notes");
  repo.sh("echo mine > notes; git commit -qam mine");
  const before = repo.state();
  expect(await web.console.planLanding({ sessionId })).toMatchObject({
    folder: repo.dir,
    branch: "main",
    remote: "origin",
    doubts: [],
  });
  const reviewed = await repo.resultOf(sessionId);

  const conflict = await web.console.landRun({ sessionId, result: reviewed });

  expect(conflict).toMatchObject({ status: LandingStatus.CONFLICT, branch: "main", conflicts: ["notes"] });
  expect(repo.state()).toBe(before);
  expect(await reasonFor(web.console.resumeRun({ sessionId, onto: "--nothing" }))).toBe("INVALID_REQUEST");
  await web.console.resumeRun({ sessionId, onto: conflict.branch });
  await node.ended(sessionId);
  expect(await reasonFor(web.console.landRun({ sessionId, result: reviewed }))).toBe("RESULT_CHANGED");
  const squash = { sessionId, way: LandingWay.SQUASH, message: "My words" };
  expect(await web.console.landRun(squash)).toMatchObject({
    status: LandingStatus.LANDED,
    landing: { target: "main" },
  });
  expect(repo.sh("git log -1 --format=%s; cat notes")).toBe("My words\nagent");
  expect((await web.console.landRun(squash)).status).toBe(LandingStatus.ALREADY_LANDED);
});

test("a landing with no message has the one that its plan showed", async () => {
  const sessionId = await repo.work("touch planned");
  const { defaultMessage } = await web.console.planLanding({ sessionId });

  await web.console.landRun({ sessionId, way: LandingWay.SQUASH });

  expect(repo.sh("git log -1 --format=%B").split("\n\nJaah-Session")[0]).toBe(defaultMessage);
});

test("a run of another repository lands there, and a failed one only by force", async () => {
  const other = project(node, "git clone -q --bare . ../remote.git; git remote add far ../remote.git");
  const sessionId = await other.work("touch new; false");
  expect(await web.console.planLanding({ sessionId })).toMatchObject({
    folder: other.dir,
    remote: "far",
    doubts: [expect.stringContaining("did not settle")],
  });
  await expect(web.console.landRun({ sessionId })).rejects.toThrow("did not settle");
  await expect(web.console.landRun({ sessionId, force: true, folder: "." })).rejects.toThrow(
    "shares no history",
  );
  expect(await reasonFor(web.console.landRun({ sessionId, folder: "gone" }))).toBe("INVALID_REQUEST");

  await web.console.landRun({ sessionId, force: true, way: LandingWay.PUSH });

  expect(other.sh(`git -C ../remote.git ls-tree --name-only jaah/${sessionId} new`)).toBe("new");
});

test("a log read backwards equals the stored one", async () => {
  const sessionId = await node.launch(node.agent(flooding), { prompt: "1500" });
  await node.ended(sessionId);
  expect(
    (await readBackwards(web.operator, sessionId, 400)) === readFileSync(node.pathOf(sessionId), "utf8"),
  ).toBe(true);
  const { events } = await web.operator.readEvents({ sessionId, kinds: ["turn_start", "session_end"] });
  expect(events.map(({ data }) => data.case)).toEqual(["turnStart", "sessionEnd"]);
  expect(await reasonFor(web.operator.readEvents({ sessionId: "../none" }))).toBe("SESSION_NOT_FOUND");
});

/** On a socket of its own, which reads nothing until it is told to. */
function watchEvents(sessionId) {
  const headers = { authorization: `Bearer ${web.token}`, "content-type": "application/connect+json" };
  const path = "/jaah.runtime.v1.OperatorService/WatchEvents";
  const message = Buffer.from(JSON.stringify({ sessionId, verbatim: true }));
  return request(web.origin + path, { method: "POST", headers, agent: false }).end(
    encodeEnvelope(0, message),
  );
}

async function openStreams() {
  const metrics = await fetch(`http://${(await node.client.getStatus({})).metricsAddress}/metrics`);
  return Number(/^jaah\w*streams\w* (\d+)$/m.exec(await metrics.text())[1]);
}

test("a page that does not read holds the service's stream back, and one that leaves ends it", async () => {
  const prompt = (a) => {
    for (let n = 0; n < 8; n++) a.say(`${n} `.padEnd(1e6, "word "));
  };
  const sessionId = await node.launch(node.agent({ prompt }));
  await node.inState(sessionId, "ended");
  const [unread] = await once(watchEvents(sessionId), "response");

  // The first stream would have ended before this one, if the console took it at its own pace.
  const [read] = await once(watchEvents(sessionId), "response");
  await once(read.resume(), "end");
  await expect.poll(openStreams).toBe(1);

  unread.destroy();
  await expect.poll(openStreams).toBe(0);
});

test("when the service is killed a stream breaks as unavailable, and the console brings the service back", async () => {
  const stream = web.operator.watchSessions({ filter: { taskId: "none" } })[Symbol.asyncIterator]();
  await stream.next();

  await node.stop("SIGKILL");

  await expect(stream.next()).rejects.toMatchObject({ code: Code.Unavailable });
  const { pid } = await until(() => web.operator.getStatus({}).catch(() => undefined));
  expect(pid).not.toBe(node.service.pid);
  expect(web.output.stderr.trim().split("\n")).toHaveLength(1);
});
