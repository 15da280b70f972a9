// otel-tui holds the OpenTelemetry Collector's own OTLP receiver, and shows on a terminal what that has decoded.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchNode } from "../support/node.js";
import { openSandbox, whyNoSandbox } from "../support/sandbox.js";
import { cannot, lacks } from "../support/tools.js";

const isSkipped =
  lacks("otel-tui") || lacks("tmux") || cannot(whyNoSandbox() === undefined, "run a collector");

test.skipIf(isSkipped)(
  "a real collector takes a run's spans as gzipped protobuf, behind a token",
  async () => {
    const sandbox = await openSandbox();
    onTestFinished(() => sandbox.close());
    const config = '[otel]\nendpoint = "http://127.0.0.1:4318"\nheaders_file = "headers"\n';
    const node = scratchNode({ config, prefix: sandbox.enter });
    writeFileSync(join(node.home, "headers"), "Authorization: Bearer fake\n");
    function tmux(...args) {
      const [command, ...words] = [...sandbox.enter, "tmux", "-u", "-S", join(node.root, "tmux"), ...args];
      const env = { PATH: process.env.PATH, HOME: node.root, SHELL: "/bin/sh", AUTH_TOKEN: "fake" };
      return execFileSync(command, words, { env, encoding: "utf8" });
    }
    const screen = () => tmux("capture-pane", "-p");
    tmux(
      "new-session",
      "-d",
      "-x",
      "220",
      "-y",
      "70",
      "otel-tui --host 127.0.0.1 --disable-internal-metrics",
    );
    onTestFinished(() => void tmux("kill-server"));

    await node.start({ env: { OTEL_EXPORTER_OTLP_COMPRESSION: "gzip" } });
    const agent = node.agent({
      prompt: (a) => {
        a.update({
          sessionUpdate: "tool_call",
          toolCallId: "1",
          kind: "read",
          title: "Read",
          status: "completed",
        });
        a.say("Done.");
      },
    });
    const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
    await node.ended(await node.launch(agent, {}, { traceparent: `00-${traceId}-00f067aa0ba902b7-01` }));

    const sent = { lagEvents: 0n, stalled: [], rejectedSpans: 0n };
    await expect.poll(async () => (await node.client.getStatus({})).traces).toMatchObject(sent);
    await expect.poll(screen).toMatch(/jaah.*session/);
    tmux("send-keys", "Down", "Enter");
    await expect
      .poll(screen)
      .toMatch(/session.*wait queued.*attempt.*invoke_agent agent.*execute_tool read/s);
    expect(screen()).toContain(traceId);
  },
);
