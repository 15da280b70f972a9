import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { afterAll, expect, test } from "vitest";
import { LaunchSchema } from "../../../gen/jaah/runtime/v1/launch_pb.js";
import { newInChanges, newInLaunch } from "../../shared/client/first-release.js";
import { oldHostProblem } from "./old-host.js";
import { resourceStatusOf, withResources } from "./resource-limits.js";

const root = mkdtempSync(join(tmpdir(), "jaah-cgroups-"));
afterAll(() => rmSync(root, { recursive: true }));

/** A plain folder with the two files that say which controllers a cgroup has. */
function cgroup(name, offered, enabled = offered) {
  const folder = join(root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "cgroup.controllers"), offered);
  writeFileSync(join(folder, "cgroup.subtree_control"), enabled);
  return folder;
}

const whole = cgroup("jaahd-runs.service", "cpu io memory pids");
const launchOf = (more = {}) => create(LaunchSchema, more);
const all = { memory: "1G", cpus: 2, maxProcesses: 100 };

test.each([
  [{}, all],
  [{ limits: { memory: "8G", maxTokens: 5n } }, { ...all, memory: "8G", maxTokens: 5n }],
])("the launch %o has the defaults that it does not replace", (launch, limits) => {
  expect(
    withResources({ serviceCgroup: whole, resourcesConfig: all }, launchOf(launch)).limits,
  ).toMatchObject(limits);
});

test("a launch that removes every default needs no cgroup", () => {
  const launch = launchOf({ limits: { unlimited: ["memory"] } });
  expect(withResources({ resourcesConfig: { memory: "1G" } }, launch).limits.memory).toBeUndefined();
});

test.each([
  [{ serviceCgroup: whole, resourcesConfig: all }, undefined, false],
  [{}, expect.stringContaining("no delegated cgroup"), false],
  [{ serviceCgroup: join(root, "stopped-runs.service"), resourcesConfig: all }, expect.any(String), true],
  [
    { serviceCgroup: cgroup("no-cpu.scope", "memory pids"), resourcesConfig: { memory: "1G" } },
    expect.stringContaining("cpu"),
    false,
  ],
])("the status says what is missing, case %#", (options, unavailable, refusesDefaults) => {
  expect(resourceStatusOf(options)).toEqual({ unavailable, refusesDefaults });
});

test.each([{ container: "debian" }, { launcher: "vm" }])("%j gets no default and takes no limit", (place) => {
  expect(withResources({ resourcesConfig: all }, launchOf(place)).limits).toBeUndefined();
  const limited = launchOf({ ...place, limits: { cpus: 1 } });
  expect(() => withResources({ serviceCgroup: whole }, limited)).toThrow(/limits.cpus: .*\[container\] args/);
});

test.each([
  ["no cgroup", {}, all, /--memory, --cpus, --max-processes cannot be enforced: .*jaahd-runs.service/],
  [
    "no cgroup for its defaults",
    { resourcesConfig: all },
    {},
    /\[resources\] of config.toml cannot be enforced/,
  ],
  [
    "only a unit that may be restarted",
    { serviceCgroup: cgroup("jaahd.service", "cpu memory pids", "") },
    all,
    /cannot set limits in .*jaahd-runs.service/,
  ],
  [
    "no controller for one",
    { serviceCgroup: cgroup("old.scope", "memory pids") },
    all,
    /add Delegate=cpu to/,
  ],
])("a node with %s refuses limits", (_, options, limits, message) => {
  expect(() => withResources(options, launchOf({ limits }))).toThrow(message);
});

test("no limit goes to a service or a host of release 0.1.0", () => {
  const launch = launchOf({ limits: all });
  const flags = ["--memory", "--cpus", "--max-processes"];
  expect([newInLaunch(launch), newInChanges({ changes: launch })]).toEqual([flags, flags]);
  expect(oldHostProblem({ level: 1, version: "0.1.0" }, launch)).toContain(
    "would ignore limits.memory, limits.cpus, limits.max_processes",
  );
});
