/** An agent whose prompt is its program: each line is a word, and what that word needs. */
export const webAgent = {
  capabilities: { sessionCapabilities: { resume: {} } },
  "session/resume": () => ({}),
  prompt: async (a) => {
    const { sessionId } = a;
    const content = (text) => [{ type: "content", content: { type: "text", text } }];
    const call = (update) =>
      a.update({
        sessionUpdate: "tool_call",
        toolCallId: `t${Math.random()}`,
        status: "completed",
        ...update,
      });
    const command = (title, output, exitCode = 0) =>
      call({
        kind: "execute",
        title,
        rawInput: { command: title },
        content: content(output),
        rawOutput: { exit_code: exitCode },
      });
    const deeds = {
      say: (json) => a.say(JSON.parse(json)),
      think: (text) => a.update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text } }),
      run: (json) => command(...JSON.parse(json)),
      edit: (path) =>
        call({
          kind: "edit",
          title: "Edit",
          content: [{ type: "diff", path, oldText: "let a = 1;\n", newText: "let a = 2;\n" }],
        }),
      plan: (steps) =>
        a.update({
          sessionUpdate: "plan",
          entries: steps
            .split(",")
            .map((step, at) => ({ content: step, priority: "medium", status: at ? "pending" : "completed" })),
        }),
      spend: (model) =>
        a.update({
          sessionUpdate: "usage_update",
          used: 50_000,
          size: 200_000,
          cost: { amount: 1.25, currency: "USD" },
          _meta: { "jaah.ai": { usage: { model, input_tokens: 12_000, output_tokens: 300 } } },
        }),
      flood(range) {
        const [from, to] = range.split("-").map(Number);
        for (let n = from; n <= to; n++) command(`step ${n}`, `did ${n}.`);
      },
      /** Goes on until the test releases the gate of this name. */
      async drip(name) {
        let isReleased = false;
        a.gate(name).then(() => (isReleased = true));
        for (let n = 0; !isReleased; n++) {
          for (const word of ["drop ", `${n} `, "fell"]) {
            a.say(word);
            await a.sleep(100);
          }
          command(`step ${n}`, `did ${n}.`);
        }
      },
      delegate(title) {
        const report = (state) =>
          a.update({ sessionUpdate: "subagent_update", sessionId: "child", title, state: { state } });
        const update = {
          sessionUpdate: "agent_message_chunk",
          content: { type: "text", text: "The child reports." },
        };
        report("running");
        a.send({ method: "session/update", params: { sessionId: "child", update } });
        report("idle");
      },
      hold: (name) => Promise.race([a.gate(name), a.cancelled]),
      sh: (script) => void a.cp.execSync(script),
      done: async (summary) => void (await a.tool("task_complete", { summary })),
      limit() {
        throw new Error("You have reached your usage limit. Try again in 3 hours.");
      },
      async ask(message) {
        const properties = {
          colour: {
            type: "string",
            title: "Which colour?",
            oneOf: [{ const: "red" }, { const: "blue" }, { const: "", title: "None" }],
          },
          count: { type: "integer", title: "How many?", maximum: 5 },
          note: { type: "string", title: "Anything else?" },
        };
        const requestedSchema = { type: "object", required: ["colour"], properties };
        const { result } = await a.request("elicitation/create", {
          sessionId,
          mode: "form",
          message,
          requestedSchema,
        });
        a.note(result);
      },
      async permit(json) {
        const toolCall = {
          toolCallId: "p",
          title: "push",
          kind: "execute",
          rawInput: { command: JSON.parse(json) },
        };
        const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
        a.note(
          (await a.request("session/request_permission", { sessionId, toolCall, options })).result.outcome
            .optionId,
        );
      },
    };
    let reply = {};
    for (const line of a.text.split("\n")) {
      const [, deed, rest] = /^(\w*) ?(.*)/s.exec(line);
      if (Object.hasOwn(deeds, deed)) reply = await deeds[deed](rest);
    }
    if (reply?.stopReason) return reply;
    a.say(" Over.");
  },
};

export const say = (text) => `say ${JSON.stringify(text)}`;

export const run = (command, output, exitCode = 0) => `run ${JSON.stringify([command, output, exitCode])}`;

export const permit = (command) => `permit ${JSON.stringify(command)}`;

/** Launches a run of its own agent, and gives both. */
export async function startRun(node, lines, launch = {}) {
  const agent = node.agent(webAgent);
  return { agent, id: await node.launch(agent, { prompt: lines.join("\n"), ...launch }) };
}

/** The same, once it has ended. */
export async function endedRun(node, lines, launch = {}) {
  const started = await startRun(node, lines, launch);
  await node.ended(started.id);
  return started;
}
