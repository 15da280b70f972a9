import { expect, test } from "vitest";
import { eventOf, runningSession } from "../../../test/support/session-rig.js";
import { limits } from "../../shared/base/limits.js";

const denied = (host, reason = "not_allowed", address = undefined) =>
  eventOf("network", { host, port: 443, decision: "denied", reason, address });
const allowed = (host) => eventOf("network", { host, port: 443, decision: "allowed", reason: "once" });
const advice = "; to allow what you trust, resume or run with --allow-host";

// biome-ignore format: a row reads best on one line
test.each([
  ["each refused host", [denied("a.example"), denied("fd00::5")], [`the sandbox refused a.example:443, [fd00::5]:443${advice} a.example:443 --allow-host '[fd00::5]:443'`]],
  ["the address that was in the way", [denied("a.example", "private_address", "10.0.0.1")], [`the sandbox refused a.example:443 (at 10.0.0.1)${advice} 10.0.0.1:443`]],
  ["no flag for a link-local address", [denied("169.254.1.1", "link_local")], ["the sandbox refused 169.254.1.1:443 (link-local)"]],
  ["nothing that was allowed in the end", [denied("a.example", "unanswered"), allowed("a.example")], []],
  ["no request that had no destination", [denied("", "bad_request")], []],
])("the end of a run whose host left no report names %s", async (_, events, notes) => {
  const rig = await runningSession();
  await rig.emit(...events);
  expect((await rig.end()).notes).toEqual(notes);
  expect(rig.state.refusedHosts).toBeUndefined();
});

test("refusals past the limit are counted", async () => {
  const rig = await runningSession();
  await rig.emit(
    ...Array.from({ length: limits.networkRefusedHosts + 2 }, (_, at) => denied(`h${at}.example`)),
  );
  expect((await rig.end()).notes[0]).toContain(", 2 more in the network events;");
});

test.each([
  ["network", "session", ["a.example:443"]],
  ["network", "once", undefined],
  ["elicitation", "session", undefined],
  ["input_request", "session", undefined],
])("a question of the origin %s that is answered with %s allows %j", async (origin, value, hosts) => {
  const rig = await runningSession();
  await rig.ask("r", { origin, questions: [{ id: "network", header: "a.example:443" }] });
  await rig.answer("s.r", { network: [value] });
  expect(rig.state.allowedHosts).toEqual(hosts);
});
