// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's.
import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { ConfigSchema } from "../../../gen/jaah/store/v1/config_pb.js";
import { anchorLaunchers, checkLaunchers, expandMarkers } from "./config-launcher.js";

const values = { session_id: "s", worktree: "/a b/{socket}/$&", host: ["node", "host.js"], mounts: [] };

test.each([
  [["vm-{session_id}-{session_id}"], ["vm-s-s"]],
  [["{worktree}"], ["/a b/{socket}/$&"]],
  [
    ["--", "{mounts}", "{host}", "-x"],
    ["--", "node", "host.js", "-x"],
  ],
  [
    ["${worktree}", "{{id}}", "{}"],
    ["${worktree}", "{{id}}", "{}"],
  ],
])("%j expands to %j", (words, expanded) => {
  expect(expandMarkers(words, values)).toEqual(expanded);
});

function need(holds, key, problem) {
  if (!holds) throw new Error(`${key}: ${problem}`);
}

test.each([
  [{ launchers: { vm: {} } }, "launchers.vm.command: is required"],
  [{ launchers: { "a b": { command: ["x"] } } }, "launchers: a name must match"],
  [{ launchers: { vm: { command: [" "] } } }, "must start with a program"],
  [
    { launchers: { vm: { command: ["x"], stop: ["y", "{sesion_id}"] } } },
    "launchers.vm.stop: {sesion_id} is none of",
  ],
  [{ launchers: { vm: { command: ["sh", "-c", "exec {host}"] } } }, "{host} must be a word of its own"],
  [{ launchers: { vm: { command: ["x"], attachTimeout: {} } } }, "attach_timeout: must be more than 0"],
  [{ container: { args: ["a\0"] } }, "container.args: cannot hold a NUL"],
])("%j is refused", (config, message) => {
  expect(() => checkLaunchers(create(ConfigSchema, config), need)).toThrow(message);
});

test("only a program with a relative path starts at the folder of config.toml", () => {
  const launchers = {
    a: { command: ["./start", "./x"], stop: ["stop"] },
    b: { command: ["{package}/start"] },
  };
  const config = create(ConfigSchema, { launchers });
  anchorLaunchers(config, "/etc/jaah");
  expect(config.launchers).toMatchObject({
    ...launchers,
    a: { command: ["/etc/jaah/start", "./x"], stop: ["stop"] },
  });
});
