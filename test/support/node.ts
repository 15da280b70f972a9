import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { IntentOutcomeSchema, IntentSchema } from "../../gen/jaah/runtime/v1/intent_pb.js";
import { LaunchSchema } from "../../gen/jaah/runtime/v1/launch_pb.js";
import { SessionSchema } from "../../gen/jaah/runtime/v1/session_pb.js";
import { systemClock } from "../../services/shared/base/clock.js";
import { reasonOf } from "../../services/shared/base/errors.js";
import { enumName } from "../../services/shared/base/plain/enums.js";
import { fromPlain } from "../../services/shared/base/plain/read.js";
import { toPlain } from "../../services/shared/base/plain/write.js";
import { withRetry } from "../../services/shared/base/retry.js";
import { createOperatorClient } from "../../services/shared/client/connection.js";
import { isListening } from "../../services/shared/client/local-service.js";
import { isRunning, jsonLines, kill, processesIn, program, repository, start, until } from "./processes.js";
import { scriptedAgent } from "./scripted-agent.js";

const fakeTime = ["--import", `${repository}test/support/fake-time.mjs`];

/**
 * A state folder and a work folder for one test, with ways to drive real programs on them. When the test ends
 * it closes what is live, stops the service, and fails the test if a process is left.
 *
 * `config` is config.toml's text. `prefix` goes in front of each command, and `env` replaces its environment.
 * `waitMs` is how long it waits for the service or a session.
 */
export function scratchNode({
  config,
  prefix = [],
  nodePath = process.execPath,
  env: givenEnv,
  homeName = "state",
  socketDir,
  waitMs = 60_000,
  onEnd = onTestFinished,
} = {}) {
  const root = mkdtempSync(join(tmpdir(), "jaah-"));
  const [home, work] = [join(root, homeName), join(root, "work")];
  for (const folder of [home, work]) mkdirSync(folder, { recursive: true });
  if (config !== undefined) writeFileSync(join(home, "config.toml"), config);
  const env = {
    ...(givenEnv ?? { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: root }),
    JAAH_HOME: home,
    // No test makes a cgroup on this machine.
    JAAH_NO_SCOPE: "1",
  };
  const [operatorSocket, runtimeSocket] = ["operator.sock", "runtime.sock"].map((name) =>
    join(home, socketDir ?? "", name),
  );
  const client = createOperatorClient({ socketPath: operatorSocket });
  const children = [];
  let count = 0;

  function spawn(name, args = [], { env: moreEnv, fakeClock, ...options } = {}) {
    const stdio = fakeClock ? ["pipe", "pipe", "pipe", "ipc"] : "pipe";
    const argv = [...prefix, nodePath, ...(fakeClock ? fakeTime : []), program(name), ...args];
    const started = start(argv, { cwd: work, env: { ...env, ...moreEnv }, stdio, ...options });
    children.push(started.child);
    const move = (how) => (advanceMs) =>
      new Promise((resolve) => {
        started.child.once("message", resolve).send({ advanceMs, how }, (gone) => gone && resolve());
        started.done.then(resolve);
      });
    return {
      ...started,
      pid: started.child.pid,
      advance: move("advance"),
      jump: move("jump"),
      step: move("step"),
      hang: move("hang"),
    };
  }

  const retrying = (call) => withRetry(call, { clock: systemClock, signal: AbortSignal.timeout(waitMs) });

  const node = {
    root,
    home,
    work,
    env,
    operatorSocket,
    runtimeSocket,
    client,
    /** Starts `jaah`, `jaahd` or `jaah-acp-host`. With `fakeClock`, `advance(ms)` or `jump(ms)` moves its time. */
    spawn,
    retrying,
    /** Runs `jaah` to its end, and gives `{code, stdout, stderr}`. */
    jaah: (args, options) => spawn("jaah", args, options).done,
    agent: (script = {}) => scriptedAgent(join(root, `agent-${++count}.mjs`), script),

    /** Starts `jaahd` in the foreground and waits until it listens. */
    async start(options) {
      const service = spawn("jaahd", [], options);
      const failed = service.done.then(({ stderr }) => Promise.reject(new Error(`jaahd left: ${stderr}`)));
      failed.catch(() => {});
      await Promise.race([until(() => service.output.stderr.includes('"listening"')), failed]);
      return service;
    },
    async stop(signal = "SIGTERM") {
      const { pid } = await retrying(() => client.getStatus({}));
      kill(pid, signal);
      await until(() => !isRunning(pid));
    },

    /** A launch.json's content for an agent: turn supervision and a prompt, unless `launch` says otherwise. */
    launchOf: (agent, launch = {}) => ({
      session_id: `s${++count}`,
      worktree: work,
      argv: agent.argv,
      prompt: "go",
      supervision: "turn",
      ...launch,
    }),
    /** Calls StartSession, and gives the session's id. */
    async launch(agent, launch, request = {}) {
      const message = fromPlain(LaunchSchema, node.launchOf(agent, launch), { strict: true });
      await retrying(() => client.startSession({ launch: message, callerEnv: env, ...request }));
      return message.sessionId;
    },
    /** Starts a host by hand, as a user would. */
    host(agent, launch, options) {
      const content = node.launchOf(agent, launch);
      const path = join(root, `${content.session_id}.launch.json`);
      writeFileSync(path, JSON.stringify(content));
      return { ...spawn("jaah-acp-host", ["--launch", path], options), id: content.session_id };
    },

    /** GetSession as plain JSON. */
    session: async (sessionId) =>
      toPlain(SessionSchema, (await retrying(() => client.getSession({ sessionId }))).session),
    inState: (id, state) =>
      until(
        async () => {
          const session = await node
            .session(id)
            .catch((error) => (reasonOf(error) === "SESSION_NOT_FOUND" ? {} : Promise.reject(error)));
          if (session.state === "ended" && state !== "ended")
            throw new Error(`${id} has ended: ${session.message}`);
          return session.state === state && session;
        },
        `${id} to be ${state}`,
        waitMs,
      ),
    pathOf: (id, name = "events.jsonl") => join(home, "sessions", id, name),
    /** The stored event lines, parsed. */
    events: (id) => (existsSync(node.pathOf(id)) ? jsonLines(readFileSync(node.pathOf(id), "utf8")) : []),
    /** Waits for an event of a kind that passes `test`. */
    async event(id, kind, test = () => true) {
      const found = await until(
        () => node.events(id).find((event) => event.kind === kind && test(event)),
        `${kind} in ${id}`,
        waitMs,
      );
      // The file has a line before it is synced, and a service that is up shows it only after that.
      await until(() =>
        client.getSession({ sessionId: id }).then(
          ({ session }) => session.lastSeq >= found.seq,
          () => true,
        ),
      );
      return found;
    },
    /** Waits for the session's end, and gives its events and the data of its last `session_end`. */
    async ended(id) {
      await node.inState(id, "ended");
      const events = node.events(id);
      return { events, end: events.at(-1).data, of: (kind) => events.filter((event) => event.kind === kind) };
    },

    /** SendIntent with `wait`. Gives the outcome's name. */
    async send(sessionId, intent, wait = true) {
      const message = fromPlain(IntentSchema, { id: `i${++count}`, ...intent });
      const { outcome } = await retrying(() => client.sendIntent({ sessionId, intent: message, wait }));
      return enumName(IntentOutcomeSchema, outcome);
    },
    steer: (id, text, { wait, delivery, ...intent } = {}) =>
      node.send(id, { type: "steer", steer: { content: [{ text }], delivery }, ...intent }, wait),
    interrupt: (id) => node.send(id, { type: "interrupt" }),
    close: (id) => node.send(id, { type: "close" }),
    /** Waits for an open request of a session. */
    request: (sessionId) =>
      until(
        async () => (await retrying(() => client.listRequests({ sessionId }))).requests[0],
        "a request",
        waitMs,
      ),
    /** `answers` maps a question's id to a value or a list. */
    answer: (requestId, answers = {}, decision = undefined) =>
      client.answerRequest({
        requestId,
        decision,
        answers: Object.fromEntries(
          Object.entries(answers).map(([id, values]) => [id, { values: [values].flat() }]),
        ),
      }),
  };

  async function tearDown() {
    if (await isListening(operatorSocket)) {
      const { sessions } = await retrying(() =>
        client.listSessions({ pageSize: 1000, filter: { states: [1, 2, 3, 4, 5, 6] } }),
      );
      await Promise.all(sessions.map(({ sessionId }) => node.close(sessionId).catch(() => {})));
      await Promise.all(sessions.map(({ sessionId }) => node.inState(sessionId, "ended")));
      await node.stop();
    }
    await until(() => processesIn(root).length === 0, "processes to leave", 5000).catch(() => {});
    expect(processesIn(root), "processes that outlived the test").toEqual([]);
  }

  onEnd(async () => {
    try {
      await tearDown();
    } finally {
      client.close();
      for (const child of children) child.kill("SIGKILL");
      for (const { pid } of processesIn(root)) kill(pid);
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    }
  }, 90_000);
  return node;
}

/** A scratch node whose service is up. */
export async function runningNode(options) {
  const node = scratchNode(options);
  return Object.assign(node, { service: await node.start() });
}

/** The reason of the error with which a call fails. */
export const reasonFor = (call) =>
  call.then(
    () => "no error",
    (error) => reasonOf(error) ?? error,
  );
