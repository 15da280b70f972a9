import { expect, test } from "vitest";
import { limits } from "../../services/shared/base/limits.js";
import { jsonLines } from "../support/processes.js";
import { checkOneEnd, checkOrdered } from "../support/promises.js";
import { guest } from "./shared-guest.js";

test("a live run does not hold up a power-off, and its events are whole after the next boot", async () => {
  // It works on until it is ended, and its last step comes when the service has stopped.
  const agent = await guest.agent("busy", {
    prompt: async (a) => {
      const step = (title) => {
        a.update({ sessionUpdate: "tool_call", status: "completed", toolCallId: title, title });
        a.note(title);
      };
      process.on("SIGTERM", () => {});
      for (let n = 0; a.fs.existsSync("/run/jaah/runtime.sock"); n++) {
        step(`step ${n}`);
        await Promise.race([a.sleep(500), a.cancelled]);
      }
      step("with no service");
      return a.cancelled;
    },
  });
  await guest.sh(`jaah run work --session busy --cwd /tmp --detach -- ${agent}`, { user: "alice" });
  await guest.event("busy", "tool_call");

  const { powerOffMs } = await guest.powerCycle();
  console.info(`The power-off took ${Math.round(powerOffMs)} ms.`);
  expect(powerOffMs).toBeLessThan(limits.spoolAfterMs / 2);

  const end = await guest.event("busy", "session_end");
  expect(end.data).toMatchObject({ cause: "closed", message: expect.stringContaining("the host got SIG") });
  const events = await guest.events("busy");
  checkOrdered(events);
  checkOneEnd(events);
  const journal = jsonLines((await guest.run("cat /srv/agents/busy.mjs.journal")).stdout);
  const steps = journal.flatMap(({ note }) => note ?? []);
  const calls = events.filter(({ kind, status }) => kind === "tool_call" && status === "completed");
  expect(calls.map(({ data }) => data.title)).toEqual(steps);
  expect(steps.at(-1)).toBe("with no service");
  await guest.sh("systemctl start jaahd");
});
